#include "host/io/input/new_rows.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <set>

#include "glmsweep/errors.hpp"
#include "host/families/traits.hpp"
#include "host/io/input/column_match.hpp"
#include "host/io/input/events.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

TextOptions with_training_marks(TextOptions options, const Schema& schema) {
  options.missing.insert(options.missing.end(), schema.missing.begin(), schema.missing.end());
  return options;
}

/// The features of a data frame may have spaces around their names, which no header keeps.
ColumnMatch match_unpadded(const DataFile& file, Schema schema) {
  for (Variable& input : schema.inputs) input.name = without_padding(input.name);
  return match_columns(file, schema);
}

std::vector<WantedColumn> want_inputs(const Schema& schema, const ColumnSet& columns) {
  std::vector<WantedColumn> wanted;
  for (const Variable& input : schema.inputs) {
    const bool is_number = input.levels.empty();
    for (Index k = 0; k < input.count; ++k) {
      wanted.push_back(
          {columns[wanted.size()], is_number ? Reading::number : Reading::text, is_number});
    }
  }
  return wanted;
}

class NewRowsReader {
 public:
  NewRowsReader(const NewRowsRequest& request, const Schema& schema,
                std::span<const double> classes, std::optional<Family> family)
      : request_(request),
        schema_(schema),
        classes_(classes),
        family_(family.value_or(detail::kFamilyOfAmounts)),
        y_option_(request.option_prefix + "y"),
        text_(with_training_marks(request.text, schema)),
        file_(request.data, text_, expect_new_rows(schema), schema.libsvm),
        match_(match_unpadded(file_, schema)) {}

  NewRows read() && {
    settle_targets();
    find_extras();
    Table& table = tables_.emplace_back(read_data());
    if (!request_.y.empty()) {
      DataFile file = open_companion(request_.y, text_, table);
      match_.targets = match_targets(file, schema_, y_option_);
      tables_.push_back(file.read(wanted_targets(), y_option_));
    }
    Table& targets = tables_.back();
    if (schema_.is_survival && !match_.targets.empty())
      decode_events(targets, match_.targets[1], !request_.needs_targets);
    detail::ByExtra<TablePart> extras;
    for (const auto& [name, source] : extras_) extras[name] = source.open(tables_, text_);
    rows_.warnings.insert(rows_.warnings.end(), table.warnings.begin(), table.warnings.end());
    rows_.source = {file_.format(table), table.decimal, table.rows(), table.rows()};
    if (!match_.is_by_name && (schema_.named || file_.columns().named)) {
      rows_.source.format += ", columns taken by position";
    }

    if (!request_.needs_targets) excuse_unscored(targets, extras);
    rows_.source.kept_rows = keep_complete_rows(tables_, request_.drop_na);
    rows_.source.rows = std::ssize(rows_.source.kept_rows);

    rows_.x = encode_features(table, match_.inputs, schema_.inputs, rows_.warnings);
    take_extras(extras);
    if (!match_.targets.empty()) take_targets(targets, take_weights(table));
    if (!request_.needs_targets) place_empty_rows(table.empty_rows);
    return std::move(rows_);
  }

 private:
  Reading number_reading() const {
    return request_.needs_targets ? Reading::number : Reading::optional_number;
  }

  std::vector<WantedColumn> wanted_targets() const {
    std::vector<WantedColumn> wanted;
    for (const Index column : match_.targets)
      wanted.push_back({column, schema_.has_text_labels() ? Reading::text : number_reading()});
    if (schema_.is_survival && !wanted.empty()) wanted[1].reading = Reading::label;
    return wanted;
  }

  Index file_row(Index row) const { return rows_.source.kept_rows[row] + 1; }

  /// Leaves match_ with all targets of the data file or none.
  void settle_targets() {
    const bool has_all = match_.targets.size() == schema_.targets.size();
    if (request_.y.empty() && !has_all) {
      std::vector<std::string> names;
      for (const Variable& target : schema_.targets) names.push_back(target.name);
      if (request_.needs_targets) {
        refuse(request_.data, fmt::format("a score needs a column for {}; add it, or give {}",
                                          quote_some(names), y_option_));
      }
      if (!match_.targets.empty()) {
        rows_.warnings.push_back("nothing is scored, since that needs all of " + quote_some(names));
      }
      match_.weights.clear();
    }
    if (!request_.y.empty() || !has_all) match_.targets.clear();
  }

  /// Where the option says, or else in the column that held it in the training data.
  std::optional<RowSource> find_extra(const detail::ExtraName& extra) {
    const std::string option = request_.option_prefix + extra.name;
    const auto trained = schema_.extras.find(extra.name);
    const bool is_trained = trained != schema_.extras.end();
    if (request_.extras.contains(extra.name)) {
      if (extra.predicts() ? !is_trained : !schema_.is_survival)
        throw InputError(fmt::format("{}: the model is fitted with no {}", option, extra.name));
      return RowSource::find(file_.columns(), option, request_.extras.at(extra.name),
                             reading_of(extra));
    }
    if (match_.extras.contains(extra.name))
      return RowSource{option, reading_of(extra), match_.extras.at(extra.name)};
    if (!is_trained) return std::nullopt;
    const std::string& name = trained->second.name;
    const std::string remedy = fmt::format(
        "{}give {} with a column or a file",
        schema_.named && !name.empty() ? fmt::format("add the column {}, or ", quote(name)) : "",
        option);
    if (extra.predicts()) {
      refuse(request_.data,
             fmt::format("the model is fitted with an {}, so these rows need one too; {}",
                         extra.name, remedy));
    }
    rows_.warnings.push_back("the model has strata, but the score takes all rows as one; " +
                             remedy);
    return std::nullopt;
  }

  void find_extras() {
    const bool is_scored = !match_.targets.empty() || !request_.y.empty();
    for (const detail::ExtraName& extra : detail::kExtraNames) {
      const std::optional<RowSource> source =
          extra.predicts() || is_scored ? find_extra(extra) : std::nullopt;
      if (!source) continue;
      const auto has = [&](const ColumnSet& columns) {
        return source->column && std::ranges::count(columns, *source->column) > 0;
      };
      const auto is_same = [&](const auto& other) {
        return source->column && other.second.column == source->column;
      };
      if (has(match_.inputs) || has(match_.targets) || (!extra.predicts() && has(match_.weights)) ||
          std::ranges::any_of(extras_, is_same)) {
        throw InputError(fmt::format("{}: {} already has another role in the model", source->option,
                                     file_.columns().describe(source->column.value_or(0))));
      }
      extras_[extra.name] = *source;
    }
  }

  Table read_data() {
    std::vector<WantedColumn> wanted = want_inputs(schema_, match_.inputs);
    std::ranges::copy(wanted_targets(), std::back_inserter(wanted));
    for (const auto& entry : extras_) entry.second.add_to(wanted);
    for (const Index column : match_.weights)
      RowSource{{}, number_reading(), column}.add_to(wanted);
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

  void excuse_unscored(Table& targets, detail::ByExtra<TablePart>& extras) {
    excuse_missing(targets, match_.targets, "target");
    ColumnSet weights = match_.weights;
    for (const auto& [name, source] : extras_) {
      if (source.reading == Reading::category) {
        excuse_missing(*extras[name].table, extras[name].columns, "stratum");
      } else if (source.column) {
        std::erase(weights, *source.column);  // No row can be predicted without it.
      }
    }
    excuse_missing(tables_[0], weights, "weight");
  }

  void take_extras(const detail::ByExtra<TablePart>& parts) {
    for (const detail::ExtraName& extra : detail::kExtraNames) {
      if (!parts.contains(extra.name)) continue;
      const TablePart& part = parts.at(extra.name);
      const MatrixView& values = (rows_.extras[extra.name] = part.take()).view;
      for (Index row = 0; extra.is_positive && row < values.rows(); ++row) {
        if (values(row) > 0) continue;
        refuse(part.table->file, fmt::format("the {} of row {} is {}, not a number above 0",
                                             extra.name, file_row(row), values(row)));
      }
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
                                       file_row(row), weight));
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
          unknown.add(file_row(row),
                      is_text ? quote(table.levels.at(column)[static_cast<Index>(cell)].text)
                              : fmt::format("{}", cell));
        }
      }
      table.cells.set(row, table.places[column], label);
    }
    if (unknown.count == 0) return;
    refuse_or_leave_out(
        table, unknown.count,
        fmt::format(
            "row {} has the label {}, which is not one of the {} classes of the training data",
            unknown.line, unknown.text, classes_.size()));
  }

  void refuse_or_leave_out(const Table& table, Index rows, const std::string& fault) {
    if (request_.needs_targets) refuse(table.file, fault);
    rows_.warnings.push_back(
        fmt::format("{}; the score leaves out {}", fault, counted(rows, "such row")));
  }

  /// What the family needs in this column of y, if the value is not that.
  const char* unmet_need(Index column, double value) const {
    if (schema_.is_survival && column == 1)
      return value == 0 || value == 1 ? nullptr : "an event of 0 or 1";
    const detail::Range range = detail::traits_of(family_).range;
    if (range == detail::Range::positive && value <= 0) return "a target above 0";
    return range == detail::Range::not_negative && value < 0 ? "a target from 0 up" : nullptr;
  }

  /// Gives weight 0 to each row that cannot be scored, and puts harmless values in it.
  void leave_out_unusable(const Table& table, std::vector<double>& weights) {
    const MatrixView& y = rows_.y.view;
    Sighting outside;
    for (Index row = 0; row < y.rows(); ++row) {
      for (Index column = 0; column < y.columns(); ++column) {
        const double value = y(row, column);
        const char* need = std::isnan(value) ? nullptr : unmet_need(column, value);
        if (need == nullptr && !std::isnan(value)) continue;
        if (need != nullptr && weights[row] > 0)
          outside.add(file_row(row),
                      fmt::format("{}, but the {} family needs {}", value, name_of(family_), need));
        rows_.y.set(row, column, unmet_need(column, 0) == nullptr ? 0 : 1);
        weights[row] = 0;
      }
      for (auto& [name, values] : rows_.extras) {
        if (!std::isnan(values.view(row))) continue;
        values.set(row, 0, 0);
        weights[row] = 0;
      }
    }
    if (outside.count > 0)
      refuse_or_leave_out(table, outside.count,
                          fmt::format("row {} has {}", outside.line, outside.text));
  }

  void take_targets(Table& table, std::vector<double> weights) {
    if (!classes_.empty()) match_classes(table, weights);
    rows_.y = table.take(match_.targets);
    leave_out_unusable(table, weights);
    rows_.scored_rows = std::ranges::count_if(weights, [](double weight) { return weight > 0; });
    const MatrixView& y = rows_.y.view;
    if (rows_.is_weighted || rows_.scored_rows < y.rows()) {
      rows_.weights = row_major_matrix(std::move(weights), y.rows(), 1);
    }
  }

  const NewRowsRequest& request_;
  const Schema& schema_;
  std::span<const double> classes_;
  Family family_;
  std::string y_option_;
  TextOptions text_;
  DataFile file_;
  ColumnMatch match_;
  detail::ByExtra<RowSource> extras_;
  /// The data file's comes first.
  std::deque<Table> tables_;
  NewRows rows_;
};

/// They are read with the options of the training file.
NewRows read_scored_rows(NewRowsRequest files, const InputRequest& request, const Input& training,
                         std::optional<Family> family) {
  files.text = request.text;
  files.drop_na = request.drop_na;
  files.needs_targets = true;
  return read_new_rows(files, training.schema, training_classes(training, family), family);
}

}  // namespace

NewRows read_new_rows(const NewRowsRequest& request, const Schema& schema,
                      std::span<const double> classes, std::optional<Family> family) {
  return NewRowsReader(request, schema, classes, family).read();
}

Matrix read_new_features(DataFile file, const Schema& schema, std::vector<std::string>& warnings) {
  const ColumnSet columns = match_unpadded(file, schema).inputs;
  Table table = file.read(want_inputs(schema, columns));
  keep_complete_rows(std::array{&table}, false);
  return encode_features(table, columns, schema.inputs, warnings);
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
  return read_scored_rows({request.test, request.test_y, request.test_extras, "--test-"}, request,
                          training, family);
}

NewRows read_validation_set(const InputRequest& request, const Input& training,
                            std::optional<Family> family) {
  return read_scored_rows(
      {request.validation, request.validation_y, request.validation_extras, "--validation-"},
      request, training, family);
}

}  // namespace glmsweep::io
