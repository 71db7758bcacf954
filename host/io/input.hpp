// Gathers the features, target, weights and fold ids of a fit from the user's files.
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
  std::optional<bool> header = {};
  /// Exactly one of these two is set.
  std::string target = {};
  FilePath y = {};
  std::vector<std::string> features = {};
  std::vector<std::string> drop = {};
  /// A column if there is such a column, else a file.
  std::string weights = {};
  std::string fold_ids = {};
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
  Variable target;
  Index rows = 0;
  /// All columns of the data file, used or not, and whether a header named them.
  Index columns = 0;
  bool named = false;
};

struct Input {
  Matrix x;
  Matrix y;
  /// These two are empty unless requested.
  Matrix weights;
  std::vector<Index> fold_ids;
  Schema schema;
  /// How the data file was understood, for the user to check: "comma-separated, no header".
  std::string format;
};

/// Throws InputError.
Input read_input(const InputRequest& request);

/// One column, from a .npy vector or a text file with a value a line. Throws InputError, naming
/// `option`, unless it has `rows` values.
Matrix read_vector(const FilePath& file, Index rows, std::string_view option);

}  // namespace glmsweep::io
