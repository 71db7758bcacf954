#include "host/io/test_set.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "host/io/cell.hpp"
#include "host/io/data_file.hpp"

namespace glmsweep::io {
namespace {

struct TestColumns {
  ColumnSet features;
  ColumnSet targets = {};
  ColumnSet weights = {};
};

/// `advice` ends the message for a variable that is absent; without it, one is left out.
ColumnSet match_names(const DataFile& file, std::span<const Variable> variables,
                      std::string_view advice = {}) {
  ColumnSet columns;
  for (const Variable& variable : variables) {
    const std::span<const Index> found = file.columns().all_named(variable.name);
    if (found.size() > 1) {
      refuse(file.path(), fmt::format("columns {} and {} are both named {}", found[0] + 1,
                                      found[1] + 1, quote(variable.name)));
    }
    if (found.empty() && !advice.empty()) {
      refuse(file.path(), fmt::format("there is no column {}, {}", quote(variable.name), advice));
    }
    columns.insert(columns.end(), found.begin(), found.end());
  }
  return columns;
}

ColumnSet match_positions(std::span<const Variable> variables) {
  ColumnSet columns;
  for (const Variable& variable : variables) {
    if (variable.column) columns.push_back(*variable.column);
  }
  return columns;
}

TestColumns match_test_columns(const DataFile& file, const Schema& schema, bool with_targets) {
  std::span<const Variable> targets;
  std::span<const Variable> weights;
  if (with_targets) targets = schema.targets;
  if (schema.weights) weights = {&*schema.weights, 1};
  if (schema.named && file.columns().named) {
    return {match_names(file, schema.features, "which is a feature of the training data"),
            match_names(file, targets, "which is a target; add it, or give --test-y"),
            match_names(file, weights)};
  }
  if (file.columns().size() == schema.columns) {
    return {match_positions(schema.features), match_positions(targets), match_positions(weights)};
  }
  if (!with_targets && file.value_columns().size() == schema.features.size()) {
    return {file.value_columns()};
  }
  refuse(file.path(),
         fmt::format("--test has {} columns; without names in both files, it needs the training "
                     "file's {}, or only its {} features and --test-y",
                     file.columns().size(), schema.columns, schema.features.size()));
}

Matrix read_test_targets(const FilePath& path, const Schema& schema, Index rows) {
  const DataFile file(path, {}, rows);
  ColumnSet columns = file.value_columns();
  const bool is_lone_column = columns.size() == 1 && schema.targets.size() == 1;
  if (schema.targets_named && file.columns().named && !is_lone_column) {
    columns = match_names(file, schema.targets, "which is a target");
  } else if (columns.size() != schema.targets.size()) {
    refuse(path, fmt::format("--test-y needs a column for each target ({}), but has {}",
                             schema.targets.size(), columns.size()));
  }
  Matrix y = file.read({columns}).front();
  file.check_rows(y.view.rows(), "--test-y");
  return y;
}

void check_test_values(const FilePath& file, const MatrixView& values, std::string_view noun) {
  for (Index row = 0; row < values.rows(); ++row) {
    for (Index column = 0; column < values.columns(); ++column) {
      if (std::isfinite(values(row, column))) continue;
      refuse(file, fmt::format("row {}, {} {}: {} is not a finite number", row + 1, noun,
                               column + 1, values(row, column)));
    }
  }
}

void check_test_weights(const FilePath& file, const MatrixView& weights) {
  bool any_counts = weights.rows() == 0;
  for (Index row = 0; row < weights.rows(); ++row) {
    if (!std::isfinite(weights(row)) || weights(row) < 0) {
      refuse(file, fmt::format("the weight of row {} is {}, not a number from 0 up", row + 1,
                               weights(row)));
    }
    any_counts = any_counts || weights(row) > 0;
  }
  if (!any_counts) refuse(file, "all weights are zero");
}

bool row_counts(const Matrix& weights, Index row) {
  return weights.view.rows() == 0 || weights.view(row) > 0;
}

/// The classes that the sweep will find; none if it will take the target for gaussian.
std::set<double> training_classes(const Input& training, std::optional<Family> family) {
  const MatrixView& y = training.y.view;
  if (family == Family::gaussian || y.columns() != 1) return {};
  std::set<double> classes;
  for (Index row = 0; row < y.rows(); ++row) {
    if (row_counts(training.weights, row) && std::isfinite(y(row))) classes.insert(y(row));
    if (!family && classes.size() > 2) return {};
  }
  return classes.size() < 2 ? std::set<double>() : classes;
}

void check_test_labels(const FilePath& file, const TestSet& test, const std::set<double>& classes) {
  if (classes.empty()) return;
  for (Index row = 0; row < test.y.view.rows(); ++row) {
    if (!row_counts(test.weights, row) || classes.contains(test.y.view(row))) continue;
    refuse(file, fmt::format("row {} has the label {}, which is not one of the {} classes of the "
                             "training data",
                             row + 1, test.y.view(row), classes.size()));
  }
}

}  // namespace

TestSet read_test_set(const InputRequest& request, const Input& training,
                      std::optional<Family> family) {
  const bool with_targets = request.test_y.empty();
  const DataFile file(request.test, request.header);
  const TestColumns columns = match_test_columns(file, training.schema, with_targets);
  const std::vector<Matrix> parts = file.read({columns.features, columns.targets, columns.weights});
  TestSet test{parts[0], parts[1], columns.weights.empty() ? Matrix() : parts[2]};
  if (!with_targets) {
    test.y = read_test_targets(request.test_y, training.schema, test.x.view.rows());
  }

  const FilePath& targets_file = with_targets ? request.test : request.test_y;
  check_test_values(request.test, test.x.view, "feature");
  check_test_values(targets_file, test.y.view, "target");
  check_test_weights(request.test, test.weights.view);
  check_test_labels(targets_file, test, training_classes(training, family));
  return test;
}

}  // namespace glmsweep::io
