// Rows that a model has not seen, encoded as its training rows were: for predict, --test and
// --validation.
#pragma once

#include "host/io/input/input.hpp"
#include "host/io/input/row_values.hpp"

namespace glmsweep::io {

struct NewRowsRequest {
  FilePath data = {};
  /// Empty if the targets are in `data`, or absent.
  FilePath y = {};
  /// Each is a column or a file, and takes the place of the training data's column.
  detail::ByExtra<std::string> extras = {};
  /// What stands before "y" or an extra's name in the option that gives it.
  std::string option_prefix = "--";
  TextOptions text = {};
  bool drop_na = false;
  /// If set, a target must be usable in every row, as a feature must. If not, it may be absent.
  bool needs_targets = false;
};

struct NewRows {
  Matrix x;
  /// No columns if there are no targets. A row that cannot be scored has 0s, or 1s
  /// if the family allows no 0.
  Matrix y;
  /// Empty unless the training weights are a column here too, or some row has no usable target,
  /// which gives it weight 0.
  Matrix weights;
  /// Strata are read only if there are targets.
  detail::ByExtra<Matrix> extras;
  bool is_weighted = false;
  /// The rows that have usable targets.
  Index scored_rows = 0;
  Provenance source;
  std::vector<std::string> warnings;
};

/// `classes` and `family` are those of Model. Throws InputError.
NewRows read_new_rows(const NewRowsRequest& request, const Schema& schema,
                      std::span<const double> classes, std::optional<Family> family = {});

/// The features alone, of which no value may be missing. Throws InputError.
Matrix read_new_features(DataFile file, const Schema& schema, std::vector<std::string>& warnings);

/// Reads request.test and request.test_y. Throws InputError unless a model of `training` can be
/// scored on the rows, so that no sweep is spent before a fault is found.
NewRows read_test_set(const InputRequest& request, const Input& training,
                      std::optional<Family> family);
/// The same for request.validation.
NewRows read_validation_set(const InputRequest& request, const Input& training,
                            std::optional<Family> family);

/// The classes that the sweep will find, in order; none if the target is not of labels.
std::vector<double> training_classes(const Input& training, std::optional<Family> family);

}  // namespace glmsweep::io
