// The text of the CSV files that glmsweep writes.
#pragma once

#include <string>

#include "host/io/run/run.hpp"
#include "host/io/run/saved_model.hpp"

namespace glmsweep::io {

/// One row for each point.
std::string cv_csv(const Run& run);

/// One row for each target.
std::string targets_csv(const Run& run);

/// One row for each term, and one column for each output.
std::string coef_csv(const Run& run);

/// One row for each row of `values`, which are as Model::predict gives them.
std::string predictions_csv(const SavedModel& saved, std::span<const double> values);

}  // namespace glmsweep::io
