// Python's data frames as features, through the code that reads the command's files.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "host/io/input/schema.hpp"

namespace glmsweep::python {

/// The columns' names or none, the number of columns and of rows, and Frame.decode of _frames.py.
using FrameParts = std::tuple<std::vector<std::string>, Index, Index, nanobind::callable>;
/// Its name, its column counted from 0, its levels, and whether the first is a baseline.
using VariableParts = std::tuple<std::string, Index, std::vector<std::string>, bool>;
/// The inputs, whether they have names, the number of all columns, the targets' among those, and
/// the marks of --na.
using SchemaParts = std::tuple<std::vector<VariableParts>, bool, Index, std::vector<Index>,
                               std::vector<std::string>>;

/// Python passes it on in the place of an array.
struct Encoded {
  std::vector<VariableParts> variables() const;

  io::Matrix x = {};
  /// Set for training rows, but without the targets.
  io::Schema schema = {};
  std::vector<std::string> warnings = {};
};

/// Every column is a feature. These two throw InputError.
Encoded encode_training_rows(const FrameParts& frame, bool has_constant);
Encoded encode_new_rows(const FrameParts& frame, const SchemaParts& parts);

/// Each label's place among the classes, if it has one.
std::vector<std::optional<Index>> match_labels(const std::vector<std::string>& labels,
                                               const std::vector<std::string>& classes);

}  // namespace glmsweep::python
