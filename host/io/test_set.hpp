// The rows of --test, with their columns in the order of the training data.
#pragma once

#include <optional>

#include "glmsweep/options.hpp"
#include "host/io/input.hpp"

namespace glmsweep::io {

struct TestSet {
  Matrix x;
  Matrix y;
  /// Empty unless the training weights are a column that the test file has too.
  Matrix weights;
};

/// Reads request.test and request.test_y. Columns are matched by name where both files have names,
/// and else by position. Throws InputError unless a model of `training` can be scored on the rows,
/// so that no sweep is spent before a fault is found.
TestSet read_test_set(const InputRequest& request, const Input& training,
                      std::optional<Family> family);

}  // namespace glmsweep::io
