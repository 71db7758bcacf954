// Gathers a fit's data, and the options that refer to its rows or columns, from the user's files.
#pragma once

#include "glmsweep/options.hpp"
#include "host/io/formats/npy.hpp"
#include "host/io/input/schema.hpp"
#include "host/io/text/text_options.hpp"

namespace glmsweep::io {

/// The data options of `glmsweep fit`. A column is given by its name or its number from 1, and an
/// empty member is an option that was not given.
struct InputRequest {
  FilePath data = {};
  /// For `data`, `test` and `validation`.
  TextOptions text = {};
  /// At most one of these two is set. LIBSVM text needs neither.
  std::vector<std::string> targets = {};
  FilePath y = {};
  std::vector<std::string> features = {};
  std::vector<std::string> drop = {};
  std::vector<std::string> categorical = {};
  bool drop_na = false;
  /// A column if there is such a column, else a file.
  std::string weights = {};
  std::string fold_ids = {};
  std::string groups = {};
  /// A file if there is such a file, else "COLUMN=F,COLUMN=F".
  std::string penalty_factors = {};
  /// For read_test_set.
  FilePath test = {};
  FilePath test_y = {};
  /// For `data`.
  ArrayAccess array = {};
  FilePath feature_names = {};
  /// Each is a column or a file, as the weights are.
  detail::ByExtra<std::string> extras = {};
  detail::ByExtra<std::string> test_extras = {};
  /// One number, or else as the penalty factors.
  std::string lower = {};
  std::string upper = {};
  /// "categories", or else a file.
  std::string feature_groups = {};
  FilePath bands = {};
  /// "balanced" or "LABEL=W,LABEL=W".
  std::string class_weight = {};
  /// For read_validation_set.
  FilePath validation = {};
  FilePath validation_y = {};
  detail::ByExtra<std::string> validation_extras = {};
};

/// How the data file was understood, for the user to check.
struct Provenance {
  Index dropped_rows() const { return file_rows - rows; }
  /// Spreads an array of [any, rows, width] over the file's rows, with `filler` in those dropped.
  std::vector<double> on_file_rows(std::vector<double> values, Index width, double filler) const;
  /// The engine's messages count only the rows that it was given. This renumbers their "at row N"
  /// or "of row N" as a row of the file.
  std::string with_file_row(std::string message) const;

  /// Such as "comma-separated, no header".
  std::string format = {};
  std::optional<char> decimal = {};
  /// The number of rows that are used, and the number in the file.
  Index rows = 0;
  Index file_rows = 0;
  /// If they differ: each used row's place among the file's.
  std::vector<Index> kept_rows = {};
};

struct Input {
  Matrix x;
  /// Text labels are numbered from 0 in their sorted order.
  Matrix y;
  /// From here to `class_weights`, each is empty unless requested.
  /// Groups are numbered from 0, with no gaps.
  Matrix weights;
  std::vector<Index> fold_ids;
  std::vector<Index> groups;
  detail::ByExtra<Matrix> extras;
  std::vector<double> penalty_factors;
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<Index> feature_groups;
  std::vector<Index> bands;
  ClassWeights class_weights;
  Schema schema;
  Provenance source;
  std::vector<std::string> warnings;
};

/// Of `options`, the family and the intercept bear on how text is read. Throws InputError.
Input read_input(const InputRequest& request, const Options& options = {});

}  // namespace glmsweep::io
