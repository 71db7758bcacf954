// Gathers the features, targets, weights, folds and penalty factors of a fit from the user's files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/io/file.hpp"
#include "host/io/matrix.hpp"

namespace glmsweep::io {

/// The data options of `glmsweep fit`. A column is given by its name or its number from 1, and an
/// empty member is an option that was not given.
struct InputRequest {
  FilePath data = {};
  /// For `data` and `test`.
  std::optional<bool> header = {};
  /// Exactly one of these two is set.
  std::vector<std::string> targets = {};
  FilePath y = {};
  std::vector<std::string> features = {};
  std::vector<std::string> drop = {};
  /// A column if there is such a column, else a file.
  std::string weights = {};
  std::string fold_ids = {};
  std::string groups = {};
  /// A file if there is such a file, else "COLUMN=F,COLUMN=F".
  std::string penalty_factors = {};
  /// For read_test_set.
  FilePath test = {};
  FilePath test_y = {};
};

struct Variable {
  /// Valid UTF-8.
  std::string name;
  /// The position in the data file, from 0. Unset for a target from a file of its own.
  std::optional<Index> column;
};

/// What is needed to find the same variables in another file of the same form.
struct Schema {
  std::vector<Variable> features;
  std::vector<Variable> targets;
  Index rows = 0;
  /// All columns of the data file, used or not, and whether a header named them.
  Index columns = 0;
  bool named = false;
  /// Whether a header named the targets, in whichever file holds them.
  bool targets_named = false;
  /// Set if the weights are a column of the data file.
  std::optional<Variable> weights = {};
};

struct Input {
  Matrix x;
  Matrix y;
  /// These four are empty unless requested. Groups are numbered from 0, with no gaps.
  Matrix weights;
  std::vector<Index> fold_ids;
  std::vector<Index> groups;
  std::vector<double> penalty_factors;
  Schema schema;
  /// How the data file was understood, for the user to check: "comma-separated, no header".
  std::string format;
  std::vector<std::string> warnings;
};

/// Throws InputError.
Input read_input(const InputRequest& request);

}  // namespace glmsweep::io
