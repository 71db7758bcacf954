// The file that `glmsweep predict` writes.
#pragma once

#include "host/io/input/input.hpp"
#include "host/io/run/saved_model.hpp"

namespace glmsweep::io {

/// `values` are Model::predict's for the rows that were used; the others get NaN. A name that ends
/// in .npy gets those values, and any other a CSV. An earlier file is replaced whole or not at all.
void write_predictions(const FilePath& out, const SavedModel& saved, const Provenance& source,
                       std::vector<double> values);

}  // namespace glmsweep::io
