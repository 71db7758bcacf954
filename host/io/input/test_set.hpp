// The rows of --test.
#pragma once

#include "host/io/input/new_rows.hpp"

namespace glmsweep::io {

/// Reads request.test and request.test_y. Throws InputError unless a model of `training` can be
/// scored on the rows, so that no sweep is spent before a fault is found.
NewRows read_test_set(const InputRequest& request, const Input& training,
                      std::optional<Family> family);

/// The classes that the sweep will find, in order; none if the target is gaussian.
std::vector<double> training_classes(const Input& training, std::optional<Family> family);

}  // namespace glmsweep::io
