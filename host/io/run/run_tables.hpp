// The text of a run's CSV files.
#pragma once

#include <string>

#include "host/io/run/run.hpp"

namespace glmsweep::io {

/// A row a point.
std::string cv_csv(const Run& run);

/// A row a target.
std::string targets_csv(const Run& run);

/// A row a term, and a column an output.
std::string coef_csv(const Run& run);

}  // namespace glmsweep::io
