#include "host/io/input/new_rows.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "host/families/traits.hpp"
#include "host/io/input/column_match.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

TextOptions with_training_marks(TextOptions options, const Schema& schema) {
  options.missing.insert(options.missing.end(), schema.missing.begin(), schema.missing.end());
  return options;
}

Expectation expectation_of(const Schema& schema) {
  Expectation expected;
  if (schema.has_decimal_commas) expected.decimal = ',';
  for (const Variable& input : schema.inputs) {
    if (schema.named) expected.names.push_back(input.name);
  }
  return expected;
}

class NewRowsReader {
 public:
  NewRowsReader(const NewRowsRequest& request, const Schema& schema,
                std::span<const double> classes)
      : request_(request),
        schema_(schema),
        classes_(classes),
        text_(with_training_marks(request.text, schema)),
        file_(request.data, text_, expectation_of(schema), schema.libsvm),
        match_(match_columns(file_, schema)) {}

  NewRows read() && {
    settle_targets();
    Table table = read_data();
    std::optional<Table> own_targets;
    if (!request_.y.empty()) {
      DataFile file = open_companion(request_.y, text_, table);
      match_.targets = match_targets(file, schema_, request_.y_option);
      own_targets = file.read(match_.targets, target_reading(), request_.y_option);
    }
    Table& targets = own_targets ? *own_targets : table;
    rows_.warnings.insert(rows_.warnings.end(), table.warnings.begin(), table.warnings.end());
    rows_.source = {file_.format(table), table.decimal, table.rows(), table.rows()};
    if (!match_.is_by_name && (schema_.named || file_.columns().named)) {
      rows_.source.format += ", columns taken by position";
    }

    if (!request_.needs_targets) excuse_missing(targets, match_.targets, "target");
    if (!request_.needs_targets) excuse_missing(table, match_.weights, "weight");
    std::vector<Table*> tables = {&table};
    if (own_targets) tables.push_back(&targets);
    rows_.source.kept_rows = keep_complete_rows(tables, request_.drop_na);
    rows_.source.rows = std::ssize(rows_.source.kept_rows);

    rows_.x = encode_features(table, match_.inputs, schema_.inputs, rows_.warnings);
    if (!match_.targets.empty()) take_targets(targets, take_weights(table));
    if (!request_.needs_targets) place_empty_rows(table.empty_rows);
    return std::move(rows_);
  }

 private:
  Reading number_reading() const {
    return request_.needs_targets ? Reading::number : Reading::optional_number;
  }
  Reading target_reading() const {
    return schema_.has_text_labels() ? Reading::text : number_reading();
  }

  /// Leaves match_ with all targets of the data file or none.
  void settle_targets() {
    const bool has_all = match_.targets.size() == schema_.targets.size();
    if (request_.y.empty() && !has_all) {
      std::vector<std::string> names;
      for (const Variable& target : schema_.targets) names.push_back(target.name);
      if (request_.needs_targets) {
        refuse(request_.data, fmt::format("a score needs a column for {}; add it, or give {}",
                                          quote_some(names), request_.y_option));
      }
      if (!match_.targets.empty()) {
        rows_.warnings.push_back("nothing is scored, since that needs all of " + quote_some(names));
      }
      match_.weights.clear();
    }
    if (!request_.y.empty() || !has_all) match_.targets.clear();
  }

  Table read_data() {
    std::vector<WantedColumn> wanted;
    for (const Variable& input : schema_.inputs) {
      const bool is_number = input.levels.empty();
      for (Index k = 0; k < input.count; ++k) {
        wanted.push_back(
            {match_.inputs[wanted.size()], is_number ? Reading::number : Reading::text, is_number});
      }
    }
    for (const Index column : match_.targets) wanted.push_back({column, target_reading()});
    for (const Index column : match_.weights) wanted.push_back({column, number_reading()});
    return file_.read(wanted);
  }

  /// Users match predictions to rows by position, so a skipped empty row would shift the rest.
  void place_empty_rows(std::span<const Index> empty_rows) {
    if (empty_rows.empty()) return;
    if (!request_.drop_na) {
      rows_.warnings.push_back(fmt::format(
          "no prediction was written for {}, the first after row {}; --drop-na writes NaN there, "
          "which keeps the later rows in line",
          counted(std::ssize(empty_rows), "empty row"), empty_rows[0]));
      return;
    }
    for (Index& row : rows_.source.kept_rows)
      row += std::ranges::upper_bound(empty_rows, row) - empty_rows.begin();
    rows_.source.file_rows += std::ssize(empty_rows);
  }

  /// A row that lacks a target or a weight is still predicted, and only left out of the score.
  void excuse_missing(Table& table, const ColumnSet& columns, std::string_view role) {
    bool has_warned = false;
    for (const Index column : columns) {
      const auto gaps = table.missing.extract(column);
      if (!gaps || gaps.mapped().count == table.rows() || std::exchange(has_warned, true)) continue;
      const Sighting& first = gaps.mapped();
      rows_.warnings.push_back(fmt::format("the score leaves out {} with no {}, such as {} at {}",
                                           counted(first.count, "row"), role, quote(first.text),
                                           table.locate(first.line, column)));
    }
  }

  std::vector<double> take_weights(const Table& table) {
    std::vector<double> weights(table.rows(), 1);
    rows_.is_weighted = !match_.weights.empty();
    if (!rows_.is_weighted) return weights;
    for (Index row = 0; row < table.rows(); ++row) {
      const double weight = table.at(row, match_.weights[0]);
      if (weight < 0) {
        refuse(table.file, fmt::format("the weight of row {} is {}, not a number from 0 up",
                                       rows_.source.kept_rows[row] + 1, weight));
      }
      weights[row] = std::isnan(weight) ? 0 : weight;
    }
    if (request_.needs_targets && std::ranges::max(weights) == 0) {
      refuse(table.file, "all weights are zero");
    }
    return weights;
  }

  /// Turns the one target's cells into the model's classes, or NaN.
  void match_classes(Table& table, std::span<const double> weights) {
    const Index column = match_.targets[0];
    const bool is_text = schema_.has_text_labels();
    std::vector<std::optional<Index>> places;
    if (is_text) places = match_levels(table.levels.at(column), schema_.targets[0]);
    Sighting unknown;
    for (Index row = 0; row < table.rows(); ++row) {
      const double cell = table.at(row, column);
      if (std::isnan(cell)) continue;
      double label =
          is_text ? static_cast<double>(places[static_cast<Index>(cell)].value_or(-1)) : cell;
      if (!std::ranges::binary_search(classes_, label)) {
        label = NAN;
        if (weights[row] > 0) {
          unknown.add(rows_.source.kept_rows[row] + 1,
                      is_text ? quote(table.levels.at(column)[static_cast<Index>(cell)].text)
                              : fmt::format("{}", cell));
        }
      }
      table.cells.set(row, table.places[column], label);
    }
    if (unknown.count == 0) return;
    const std::string fault = fmt::format(
        "row {} has the label {}, which is not one of the {} classes of the training data",
        unknown.line, unknown.text, classes_.size());
    if (request_.needs_targets) refuse(table.file, fault);
    rows_.warnings.push_back(
        fmt::format("{}; the score leaves out {}", fault, counted(unknown.count, "such row")));
  }

  void take_targets(Table& table, std::vector<double> weights) {
    if (!classes_.empty()) match_classes(table, weights);
    rows_.y = table.take(match_.targets);
    const MatrixView& y = rows_.y.view;
    for (Index row = 0; row < y.rows(); ++row) {
      for (Index target = 0; target < y.columns(); ++target) {
        if (!std::isnan(y(row, target))) continue;
        rows_.y.set(row, target, 0);
        weights[row] = 0;
      }
      rows_.scored_rows += weights[row] > 0 ? 1 : 0;
    }
    if (rows_.is_weighted || rows_.scored_rows < y.rows()) {
      rows_.weights = row_major_matrix(std::move(weights), y.rows(), 1);
    }
  }

  const NewRowsRequest& request_;
  const Schema& schema_;
  std::span<const double> classes_;
  TextOptions text_;
  DataFile file_;
  ColumnMatch match_;
  NewRows rows_;
};

}  // namespace

NewRows read_new_rows(const NewRowsRequest& request, const Schema& schema,
                      std::span<const double> classes) {
  return NewRowsReader(request, schema, classes).read();
}

std::vector<double> training_classes(const Input& training, std::optional<Family> family) {
  const MatrixView& y = training.y.view;
  const MatrixView& weights = training.weights.view;
  if ((family && !detail::traits_of(*family).has_classes()) || y.columns() != 1) return {};
  const bool may_be_amounts = !family && !training.schema.has_text_labels();
  std::set<double> classes;
  for (Index row = 0; row < y.rows(); ++row) {
    if (weights.rows() == 0 || weights(row) > 0) classes.insert(y(row));
    if (may_be_amounts && classes.size() > 2) return {};
  }
  if (may_be_amounts && classes.size() < 2) return {};
  return {classes.begin(), classes.end()};
}

NewRows read_test_set(const InputRequest& request, const Input& training,
                      std::optional<Family> family) {
  return read_new_rows({.data = request.test,
                        .y = request.test_y,
                        .y_option = "--test-y",
                        .text = request.text,
                        .drop_na = request.drop_na,
                        .needs_targets = true},
                       training.schema, training_classes(training, family));
}

}  // namespace glmsweep::io
