// How a file's columns become a model's features and targets, so that new rows can be read alike.
#pragma once

#include "host/base/extra_names.hpp"
#include "host/io/formats/libsvm.hpp"
#include "host/io/formats/table.hpp"

namespace glmsweep::io {

/// Its texts are valid UTF-8.
struct Variable {
  /// The first level that has an indicator.
  Index first_indicator() const { return has_baseline ? 1 : 0; }
  /// The features that it becomes.
  Index width() const { return levels.empty() ? count : std::ssize(levels) - first_indicator(); }

  std::string name;
  /// The position in the data file, from 0. Unset for a target from a file of its own.
  std::optional<Index> column;
  /// Sorted; none for a number. A target's are the names of the labels 0, 1, 2, ...
  std::vector<std::string> levels = {};
  bool has_baseline = false;
  /// Above 1, it stands for this many neighbouring columns of numbers, with positional names.
  Index count = 1;
};

/// From this many columns of a sparse matrix, neighbours without names share one Variable.
inline constexpr Index kMinJoinedColumns = 1'000'000;

struct Schema {
  /// The model's features: "age", or "sex=male" for an indicator.
  std::vector<std::string> feature_names() const;
  std::string feature_name(Index feature) const;
  /// Of the data file, for all inputs.
  Index input_columns() const;
  bool has_joined_columns() const { return input_columns() > std::ssize(inputs); }
  /// The text of a value of Model::classes.
  std::string class_name(double label) const;
  bool has_text_labels() const { return !targets.empty() && !targets[0].levels.empty(); }
  /// A time and its event are two of `targets`, but one target of the model.
  Index target_count() const { return is_survival ? 1 : std::ssize(targets); }
  /// For the k-th of `targets`, if no header names them.
  std::string default_target_name(Index k) const;

  /// The columns that the features come from.
  std::vector<Variable> inputs;
  std::vector<Variable> targets;
  /// All columns of the data file, used or not, and whether a header named them.
  Index columns = 0;
  bool named = false;
  /// Whether a header named the targets, in whichever file holds them.
  bool targets_named = false;
  /// Set if the weights are a column of the data file.
  std::optional<Variable> weights = {};
  /// Those of --na.
  std::vector<std::string> missing = {};
  std::optional<LibsvmShape> libsvm = {};
  bool has_row_names = false;
  bool has_decimal_commas = false;
  bool is_survival = false;
  /// Those of the fit. One that was not a column of the data has an empty name.
  detail::ByExtra<Variable> extras = {};
  /// Of the bands 0, 1, 2, ..., if they were given as text.
  std::vector<std::string> band_names = {};
};

/// For each of a column's levels, its place among the variable's, if it has one.
std::vector<std::optional<Index>> match_levels(const Levels& levels, const Variable& variable);

/// The features of a table with no missing values, whose `columns` hold `inputs`. Throws InputError
/// for a level that its variable lacks, or only warns if it has very many. They are sparse if the
/// file is, or if they are mostly indicators of many levels.
Matrix encode_features(const Table& table, const ColumnSet& columns,
                       std::span<const Variable> inputs, std::vector<std::string>& warnings);

}  // namespace glmsweep::io
