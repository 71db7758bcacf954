#include "host/io/input/input.hpp"

#include <fmt/format.h>

#include <deque>

#include "glmsweep/errors.hpp"
#include "host/families/traits.hpp"
#include "host/io/formats/levels.hpp"
#include "host/io/input/feature_names.hpp"
#include "host/io/input/penalty_factors.hpp"
#include "host/io/input/roles.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

/// Some columns of the data file or of a file beside it.
struct Part {
  Matrix take() const { return table != nullptr ? table->take(columns) : Matrix(); }

  const Table* table = nullptr;
  ColumnSet columns = {};
};

constexpr std::string_view kEncodingAdvice =
    "is not valid UTF-8; give its encoding, such as --encoding cp1252, or save it as UTF-8";

/// Refuses names that a run folder could not record.
void check_names(const DataFile& file, const ColumnSet& columns) {
  if (!file.columns().named) return;
  std::map<std::string_view, Index> column_named;
  for (const Index column : columns) {
    const std::string& name = file.columns().names[column];
    if (!is_utf8(name)) {
      refuse(file.path(), fmt::format("the name of column {} {}", column + 1, kEncodingAdvice));
    }
    if (!column_named.emplace(name, column).second) {
      refuse(file.path(), fmt::format("columns {} and {} are both named {}; rename or remove one",
                                      column_named[name] + 1, column + 1, quote(name)));
    }
  }
}

std::vector<Variable> variables_of(const Part& part, bool joins = false) {
  const Table& table = *part.table;
  std::vector<Variable> variables;
  for (const Index column : part.columns) {
    if (joins && !variables.empty() &&
        column == *variables.back().column + variables.back().count) {
      ++variables.back().count;
      continue;
    }
    variables.push_back({table.columns.name(column), column, table.level_names(column)});
    for (size_t k = 0; k < variables.back().levels.size(); ++k) {
      const Sighting& level = table.levels.at(column)[k];
      if (is_utf8(level.text)) continue;
      refuse(table.file, fmt::format("{} {}", table.locate(level.line, column), kEncodingAdvice));
    }
  }
  return variables;
}

std::vector<Index> to_whole_numbers(const MatrixView& values) {
  std::vector<Index> ids;
  for (Index row = 0; row < values.rows(); ++row) {
    if (!is_whole(values(row)) || values(row) < -1) {
      throw InputError(fmt::format("--fold-ids: row {} has {}, not a whole number from -1 up",
                                   row + 1, values(row)));
    }
    ids.push_back(static_cast<Index>(values(row)));
  }
  return ids;
}

/// Whether a column is named like a row number, and rises by whole numbers as one does.
bool numbers_the_rows(const Table& table, const Variable& input) {
  const std::wstring name = fold_case(input.name);
  const bool is_so_named = name == L"id" || name.ends_with(L"_id") || name.ends_with(L" id") ||
                           input.name.ends_with("Id") || input.name.ends_with("ID") ||
                           name == L"index" || name == L"#" || name.starts_with(L"unnamed: ");
  if (!is_so_named || !input.levels.empty() || table.rows() < 10) return false;
  for (Index row = 1; row < table.rows(); ++row) {
    const double value = table.at(row, *input.column);
    if (!is_whole(value) || value <= table.at(row - 1, *input.column)) return false;
  }
  return true;
}

class InputReader {
 public:
  InputReader(const InputRequest& request, const Options& options)
      : request_(request),
        options_(options),
        data_(request.data, request.text, {}, {}, request.array),
        roles_(assign_roles(data_, request)) {}

  Input read() && {
    if (!request_.penalty_factors.empty()) {
      input_.penalty_factors =
          read_penalty_factors(request_.penalty_factors, data_.columns(), roles_.features);
    }
    const Table& table = tables_.emplace_back(read_data());
    const Part features{&table, roles_.features};
    const Part targets = request_.y.empty() ? Part{&table, roles_.targets} : read_targets();
    const Part weights = find(roles_.weights, request_.weights, Reading::number, "--weights");
    const Part folds = find(roles_.fold_ids, request_.fold_ids, Reading::number, "--fold-ids");
    const Part groups = find(roles_.groups, request_.groups, Reading::category, "--groups");
    input_.source = {data_.format(table), table.decimal, table.rows(), table.rows()};
    drop_incomplete_rows();

    describe(features, targets);
    if (!request_.feature_names.empty()) name_features();
    input_.x = encode_features(table, features.columns, input_.schema.inputs, input_.warnings);
    input_.y = targets.take();
    input_.weights = weights.take();
    input_.fold_ids = to_whole_numbers(folds.take().view);
    input_.groups = to_whole_numbers(groups.take().view);
    input_.penalty_factors =
        spread_over_indicators(std::move(input_.penalty_factors), input_.schema.inputs);
    add_warnings();
    return std::move(input_);
  }

 private:
  Reading target_reading(size_t targets) const {
    if (targets > 1) return Reading::number;
    if (!options_.family) return Reading::target;
    return detail::traits_of(*options_.family).has_classes() ? Reading::label : Reading::number;
  }

  Table read_data() {
    std::vector<WantedColumn> wanted;
    for (const Index column : roles_.features) {
      const bool is_category = roles_.categorical.contains(column);
      wanted.push_back({column, is_category ? Reading::category : Reading::feature, !is_category});
    }
    ColumnSet named = roles_.features;
    for (const Index column : roles_.targets) {
      wanted.push_back({column, target_reading(roles_.targets.size())});
      named.push_back(column);
    }
    for (const Index column : roles_.weights) {
      wanted.push_back({column, Reading::number});
      named.push_back(column);
    }
    for (const Index column : roles_.fold_ids) wanted.push_back({column, Reading::number});
    for (const Index column : roles_.groups) wanted.push_back({column, Reading::category});
    check_names(data_, named);
    return data_.read(wanted);
  }

  Part read_targets() {
    DataFile file = open_companion(request_.y, request_.text, tables_[0]);
    const ColumnSet columns = file.value_columns();
    if (columns.empty())
      refuse(request_.y, "--y needs a column for each target, but there is none");
    if (columns.size() > 1) check_names(file, columns);
    return {&tables_.emplace_back(file.read(columns, target_reading(columns.size()), "--y")),
            columns};
  }

  /// The vector of an option that takes a column or a file.
  Part find(const ColumnSet& column, const std::string& value, Reading reading,
            std::string_view option) {
    if (value.empty()) return {};
    if (!column.empty()) return {&tables_[0], column};
    DataFile file = open_companion(value, request_.text, tables_[0]);
    const ColumnSet only = {file.only_column(option)};
    return {&tables_.emplace_back(file.read(only, reading, option)), only};
  }

  void drop_incomplete_rows() {
    if (std::ranges::all_of(tables_, [](const Table& own) { return own.missing.empty(); })) return;
    std::vector<Table*> all;
    for (Table& table : tables_) all.push_back(&table);
    Provenance& source = input_.source;
    source.kept_rows = keep_complete_rows(all, request_.drop_na);
    source.rows = std::ssize(source.kept_rows);
  }

  void describe(const Part& features, const Part& targets) {
    Schema& schema = input_.schema;
    const bool joins = features.table->sparse && request_.feature_names.empty() &&
                       roles_.categorical.empty() &&
                       std::ssize(features.columns) >= kMinJoinedColumns;
    schema = {.inputs = variables_of(features, joins),
              .targets = variables_of(targets),
              .columns = data_.columns().size(),
              .named = data_.columns().named,
              .targets_named = targets.table->columns.named,
              .missing = request_.text.missing,
              .libsvm = data_.libsvm_shape(),
              .has_row_names = data_.columns().row_names,
              .has_decimal_commas = input_.source.decimal == ','};
    for (const Index column : roles_.weights)
      schema.weights = {data_.columns().name(column), column};
    // Without an intercept, the first category's indicators stand in for one.
    bool has_constant = options_.intercept;
    for (Variable& input : schema.inputs) {
      if (!input.levels.empty()) input.has_baseline = std::exchange(has_constant, true);
    }
    if (request_.y.empty()) return;
    const Index count = std::ssize(schema.targets);
    schema.targets_named = schema.targets_named && count > 1;
    for (Index k = 0; k < count; ++k) {
      schema.targets[k].column.reset();
      if (!schema.targets_named)
        schema.targets[k].name = count == 1 ? "y" : fmt::format("y{}", k + 1);
    }
  }

  void name_features() {
    const FilePath& file = request_.feature_names;
    std::vector<std::string> names = read_feature_names(file, request_.text);
    const std::optional<LibsvmShape>& shape = input_.schema.libsvm;
    if (shape && shape->first_index == 1 && std::ssize(names) > shape->features) {
      input_.warnings.push_back(fmt::format(
          "{} has more names than the data has features, and its first was taken for index 1; if "
          "the indices count from 0, remove that name",
          file.filename().string()));
    }
    name_inputs(file, std::move(names), input_.schema);
  }

  void add_warnings() {
    std::vector<std::string>& warnings = input_.warnings;
    for (const Table& table : tables_) {
      warnings.insert(warnings.end(), table.warnings.begin(), table.warnings.end());
      for (const auto& entry : table.levels) {
        if (auto warning = warn_of_look_alikes(table, entry.first)) warnings.push_back(*warning);
      }
    }
    for (const Variable& input : input_.schema.inputs) {
      if (!input_.schema.named || !request_.features.empty() ||
          !numbers_the_rows(tables_[0], input))
        continue;
      warnings.push_back(fmt::format(
          "the feature {} seems to number the rows; unless their order matters, --drop it",
          quote(input.name)));
    }
    const Provenance& source = input_.source;
    if (source.dropped_rows() <= source.rows || tables_[0].missing.empty()) return;
    const auto& [column, gaps] = *std::ranges::max_element(
        tables_[0].missing, {}, [](const auto& entry) { return entry.second.count; });
    warnings.push_back(fmt::format(
        "--drop-na left only {} of {} rows; {} lacks {}, so consider leaving it out", source.rows,
        source.file_rows, data_.columns().describe(column), counted(gaps.count, "value")));
  }

  const InputRequest& request_;
  const Options& options_;
  DataFile data_;
  Roles roles_;
  /// The data file's comes first.
  std::deque<Table> tables_;
  Input input_;
};

}  // namespace

std::vector<double> Provenance::on_file_rows(std::vector<double> values, Index width,
                                             double filler) const {
  if (dropped_rows() == 0) return values;
  const Index count = std::ssize(values) / width;
  std::vector<double> spread(count / rows * file_rows * width, filler);
  for (Index k = 0; k < count; ++k) {
    std::copy_n(&values[k * width], width,
                &spread[(k / rows * file_rows + kept_rows[k % rows]) * width]);
  }
  return spread;
}

Input read_input(const InputRequest& request, const Options& options) {
  if (request.text.header && is_npy(request.data) &&
      (request.test.empty() || is_npy(request.test))) {
    refuse(request.data, "--header is for text tables, and this is .npy");
  }
  return InputReader(request, options).read();
}

}  // namespace glmsweep::io
