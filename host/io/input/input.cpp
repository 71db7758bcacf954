#include "host/io/input/input.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "glmsweep/errors.hpp"
#include "host/families/traits.hpp"
#include "host/io/input/class_weights.hpp"
#include "host/io/input/events.hpp"
#include "host/io/input/feature_names.hpp"
#include "host/io/input/feature_values.hpp"
#include "host/io/input/roles.hpp"
#include "host/io/input/variables.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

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

/// Renumbers the ids 0, 1, 2, ..., in their order.
std::vector<Index> without_gaps(std::vector<Index> ids) {
  std::map<Index, Index> numbers;
  for (const Index id : ids) numbers[id] = 0;
  Index next = 0;
  for (auto& entry : numbers) entry.second = next++;
  for (Index& id : ids) id = numbers[id];
  return ids;
}

class InputReader {
 public:
  InputReader(const InputRequest& request, const Options& options)
      : request_(request),
        options_(options),
        is_survival_(options.family && detail::traits_of(*options.family).is_survival),
        data_(request.data, request.text, {}, {}, request.array),
        roles_(assign_roles(data_, request)) {}

  Input read() && {
    read_feature_numbers();
    Table& table = tables_.emplace_back(read_data());
    const TablePart features{&table, roles_.features};
    const TablePart targets =
        request_.y.empty() ? TablePart{&table, roles_.targets} : read_targets();
    if (is_survival_) decode_events(*targets.table, targets.columns[1]);
    std::map<std::string, TablePart> of_rows;
    for (const auto& [name, source] : roles_.of_rows)
      of_rows[name] = source.open(tables_, request_.text);
    input_.source = {data_.format(table), table.decimal, table.rows(), table.rows()};
    drop_incomplete_rows();

    describe(features, targets);
    if (!request_.feature_names.empty()) name_features();
    input_.x = encode_features(table, features.columns, input_.schema.inputs, input_.warnings);
    input_.y = targets.take();
    input_.weights = of_rows["weights"].take();
    input_.fold_ids = to_whole_numbers(of_rows["fold-ids"].take().view);
    input_.groups = roles_.folds_are_groups ? without_gaps(input_.fold_ids)
                                            : to_whole_numbers(of_rows["groups"].take().view);
    for (const auto& entry : request_.extras)
      input_.extras[entry.first] = of_rows[entry.first].take();
    for (auto* values : {&input_.penalty_factors, &input_.lower, &input_.upper})
      *values = spread_over_indicators(std::move(*values), input_.schema.inputs);
    label_features();
    if (!request_.class_weight.empty())
      input_.class_weights = read_class_weights(request_.class_weight, input_.schema.targets[0]);
    add_warnings();
    return std::move(input_);
  }

 private:
  /// These need only the header, so a slip in them is found before a large file is read.
  void read_feature_numbers() {
    const Columns& columns = data_.columns();
    if (!request_.penalty_factors.empty())
      input_.penalty_factors =
          read_penalty_factors(request_.penalty_factors, columns, roles_.features);
    if (!request_.lower.empty())
      input_.lower = read_bounds("--lower", request_.lower, -HUGE_VAL, columns, roles_.features);
    if (!request_.upper.empty())
      input_.upper = read_bounds("--upper", request_.upper, HUGE_VAL, columns, roles_.features);
  }

  void label_features() {
    const std::vector<Variable>& inputs = input_.schema.inputs;
    if (request_.feature_groups == "categories") {
      input_.feature_groups = groups_of_categories(inputs);
      if (std::ranges::all_of(inputs, [](const Variable& own) { return own.levels.empty(); })) {
        input_.warnings.emplace_back(
            "--feature-groups categories found no text column, so each feature is a group alone; "
            "--categorical makes indicators of number codes");
      }
    } else if (!request_.feature_groups.empty()) {
      if (std::error_code ignored; !std::filesystem::exists(request_.feature_groups, ignored)) {
        throw InputError(fmt::format("--feature-groups: {} is neither categories nor a file",
                                     quote(request_.feature_groups)));
      }
      input_.feature_groups =
          read_feature_labels("--feature-groups", request_.feature_groups, inputs).numbers;
    }
    if (request_.bands.empty()) return;
    FeatureLabels bands = read_feature_labels("--bands", request_.bands, inputs);
    input_.bands = std::move(bands.numbers);
    input_.schema.band_names = std::move(bands.names);
  }

  std::vector<WantedColumn> want_targets(const ColumnSet& columns, std::string_view option) const {
    if (is_survival_ && columns.size() != 2) {
      throw InputError(fmt::format(
          "{}: --family {} needs two columns, the time and then the event, but there {}", option,
          name_of(*options_.family),
          columns.size() == 1 ? "is one" : fmt::format("are {}", columns.size())));
    }
    Reading reading = Reading::number;
    if (columns.size() == 1 && !options_.family) reading = Reading::target;
    if (columns.size() == 1 && options_.family && detail::traits_of(*options_.family).has_classes())
      reading = Reading::label;
    std::vector<WantedColumn> wanted;
    for (const Index column : columns) wanted.push_back({column, reading});
    if (is_survival_) wanted[1].reading = Reading::label;
    return wanted;
  }

  Table read_data() {
    std::vector<WantedColumn> wanted;
    for (const Index column : roles_.features) {
      const bool is_category = roles_.categorical.contains(column);
      wanted.push_back({column, is_category ? Reading::category : Reading::feature, !is_category});
    }
    ColumnSet named = roles_.features;
    if (request_.y.empty())
      std::ranges::copy(want_targets(roles_.targets, "--target"), std::back_inserter(wanted));
    named.insert(named.end(), roles_.targets.begin(), roles_.targets.end());
    for (const auto& [name, source] : roles_.of_rows) {
      source.add_to(wanted);
      const bool is_recorded = name == "weights" || request_.extras.contains(name);
      if (source.column && is_recorded) named.push_back(*source.column);
    }
    check_names(data_, named);
    return data_.read(wanted);
  }

  TablePart read_targets() {
    DataFile file = open_companion(request_.y, request_.text, tables_[0]);
    const ColumnSet columns = file.value_columns();
    if (columns.empty())
      refuse(request_.y, "--y needs a column for each target, but there is none");
    if (columns.size() > 1) check_names(file, columns);
    return {&tables_.emplace_back(file.read(want_targets(columns, "--y"), "--y")), columns};
  }

  void drop_incomplete_rows() {
    if (std::ranges::all_of(tables_, [](const Table& own) { return own.missing.empty(); })) return;
    Provenance& source = input_.source;
    source.kept_rows = keep_complete_rows(tables_, request_.drop_na);
    source.rows = std::ssize(source.kept_rows);
  }

  void describe(const TablePart& features, const TablePart& targets) {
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
              .has_decimal_commas = input_.source.decimal == ',',
              .is_survival = is_survival_};
    for (const auto& [name, source] : roles_.of_rows) {
      const Variable own{source.column ? data_.columns().name(*source.column) : "", source.column};
      if (name == "weights" && own.column) schema.weights = own;
      if (request_.extras.contains(name)) schema.extras[name] = own;
    }
    // A baseline hazard takes up any constant.
    choose_baselines(schema.inputs, options_.intercept || is_survival_);
    if (request_.y.empty()) return;
    const Index count = std::ssize(schema.targets);
    schema.targets_named = schema.targets_named && count > 1;
    for (Index k = 0; k < count; ++k) {
      schema.targets[k].column.reset();
      if (!schema.targets_named) schema.targets[k].name = schema.default_target_name(k);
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
    for (const Table& table : tables_) warn_of_cells(table, warnings);
    if (input_.schema.named && request_.features.empty())
      warn_of_row_numbers(tables_[0], input_.schema.inputs, warnings);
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
  bool is_survival_;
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

std::string Provenance::with_file_row(std::string message) const {
  constexpr size_t kLead = std::string_view(" at row ").size();
  const size_t lead = std::min(message.find(" at row "), message.find(" of row "));
  if (dropped_rows() == 0 || lead == std::string::npos) return message;
  const char* digits = message.data() + lead + kLead;
  Index row = 0;
  const char* end = std::from_chars(digits, message.data() + message.size(), row).ptr;
  if (row < 1 || row > rows) return message;
  return message.replace(lead + kLead, end - digits, std::to_string(kept_rows[row - 1] + 1));
}

Input read_input(const InputRequest& request, const Options& options) {
  if (request.text.header && is_npy(request.data) &&
      (request.test.empty() || is_npy(request.test))) {
    refuse(request.data, "--header is for text tables, and this is .npy");
  }
  return InputReader(request, options).read();
}

}  // namespace glmsweep::io
