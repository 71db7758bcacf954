#include "host/io/input/column_match.hpp"

#include <fmt/format.h>

#include <set>

#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

class NameMatcher {
 public:
  NameMatcher(const DataFile& file, const Schema& schema) : file_(file) {
    for (const auto* variables : {&schema.inputs, &schema.targets}) {
      for (const Variable& variable : *variables) exact_.insert(variable.name);
    }
    for (const auto& entry : schema.extras) exact_.insert(entry.second.name);
  }

  /// With a `role`, a variable that is absent is an error; without, it is left out.
  ColumnSet find(std::span<const Variable> variables, std::string_view role = {}) {
    ColumnSet columns;
    std::vector<std::string> absent;
    for (const Variable& variable : variables) {
      std::vector<Index> found = file_.columns().all_named(variable.name);
      // "a" must not stand in for "A" if the model has both.
      std::erase_if(found, [&](Index column) {
        const std::string& name = file_.columns().name(column);
        return taken_.contains(column) || (name != variable.name && exact_.contains(name));
      });
      if (found.size() > 1) {
        refuse(file_.path(), fmt::format("columns {} and {} are both named {}", found[0] + 1,
                                         found[1] + 1, quote(variable.name)));
      }
      if (found.empty()) {
        absent.push_back(variable.name);
      } else {
        columns.push_back(*taken_.insert(found[0]).first);
      }
    }
    if (absent.empty() || role.empty()) return columns;
    refuse(
        file_.path(),
        fmt::format(
            "there is no column {}, which the model needs as {}; {} has {}{}", quote_some(absent),
            role, file_.is_text() ? "the file" : "it", quote_some(file_.columns().names, 20),
            columns.empty() && file_.is_text() ? "; if those are data, give --header no" : ""));
  }

 private:
  const DataFile& file_;
  std::set<std::string_view> exact_;
  std::set<Index> taken_;
};

/// Picks from `columns` by each variable's position in the training file. The new file lacks the
/// training columns in `removed`, so later positions move down.
ColumnSet at_positions(const ColumnSet& columns, std::span<const Variable> variables,
                       const ColumnSet& removed = {}) {
  ColumnSet found;
  for (const Variable& variable : variables) {
    if (!variable.column) continue;
    const auto precedes = [&](Index column) { return column < *variable.column; };
    const auto first =
        columns.begin() + *variable.column - std::ranges::count_if(removed, precedes);
    found.insert(found.end(), first, first + variable.count);
  }
  return found;
}

/// The schema's extras for which find() gives a column.
detail::ByExtra<Index> find_extras(const Schema& schema, const auto& find) {
  detail::ByExtra<Index> found;
  for (const auto& [name, variable] : schema.extras) {
    if (variable.name.empty()) continue;
    for (const Index column : find(std::span(&variable, 1))) found[name] = column;
  }
  return found;
}

ColumnMatch match_positions(const DataFile& file, const Schema& schema,
                            std::span<const Variable> weights) {
  // LIBSVM's label counts as the last column, which a table's need not be.
  const bool is_same_kind = schema.libsvm.has_value() == file.libsvm_shape().has_value();
  const ColumnSet values = file.value_columns();
  ColumnSet targets;
  const auto extras_at_positions = [&] {
    return find_extras(schema, [&](auto own) { return at_positions(values, own, targets); });
  };
  if (is_same_kind && std::ssize(values) == schema.columns) {
    return {at_positions(values, schema.inputs), at_positions(values, schema.targets),
            at_positions(values, weights), false, extras_at_positions()};
  }
  if (file.libsvm_shape())
    refuse(file.path(), "this is LIBSVM text, but the training data was not");
  for (const Variable& target : schema.targets) {
    if (target.column) targets.push_back(*target.column);
  }
  const bool is_inputs_alone = std::ssize(values) == schema.input_columns();
  if (std::ssize(values) == schema.columns - std::ssize(targets)) {
    const ColumnSet inputs = at_positions(values, schema.inputs, targets);
    if (!schema.has_row_names && (!is_inputs_alone || inputs == values))
      return {.inputs = inputs, .extras = extras_at_positions()};
    refuse(file.path(),
           fmt::format("without names in both files, nothing says {}; give both a header, or this "
                       "one all of the training file's columns",
                       schema.has_row_names
                           ? "whether it lacks the row names or the target"
                           : "whether it follows the training file's order or that of --features"));
  }
  if (is_inputs_alone) return {values};
  refuse(file.path(),
         fmt::format(
             "it has {}; without names in both files, the model needs {}only its {} in "
             "their order",
             counted(std::ssize(values), "column"),
             is_same_kind
                 ? fmt::format("the training file's {}, those less the target, or ", schema.columns)
                 : "",
             counted(schema.input_columns(), "feature")));
}

}  // namespace

Expectation expect_new_rows(const Schema& schema) {
  Expectation expected;
  if (schema.has_decimal_commas) expected.decimal = ',';
  for (const Variable& input : schema.inputs) {
    if (schema.named) expected.names.push_back(without_padding(input.name));
    for (const std::string& level : input.levels) expected.levels.insert(level_key(level));
  }
  const Index targets = std::ranges::count_if(
      schema.targets, [](const Variable& own) { return own.column.has_value(); });
  expected.widths = {schema.columns, schema.columns - targets, schema.input_columns()};
  return expected;
}

ColumnMatch match_columns(const DataFile& file, const Schema& schema) {
  std::span<const Variable> weights;
  if (schema.weights) weights = {&*schema.weights, 1};
  if (!schema.named || !file.columns().named) return match_positions(file, schema, weights);
  NameMatcher matcher(file, schema);
  // A target from a file of its own may share its name with any column.
  const bool has_targets = schema.targets[0].column.has_value();
  ColumnMatch match{.inputs = matcher.find(schema.inputs, "a feature"), .is_by_name = true};
  if (has_targets) match.targets = matcher.find(schema.targets);
  // Each gets a copy of the matcher, because the weights may be the same column.
  match.extras = find_extras(schema, [&](auto own) { return NameMatcher(matcher).find(own); });
  match.weights = matcher.find(weights);
  return match;
}

ColumnSet match_targets(const DataFile& file, const Schema& schema, std::string_view option) {
  ColumnSet columns = file.value_columns();
  const bool is_lone_column = columns.size() == 1 && schema.targets.size() == 1;
  if (schema.targets_named && file.columns().named && !is_lone_column) {
    return NameMatcher(file, schema).find(schema.targets, "a target");
  }
  if (columns.size() == schema.targets.size()) return columns;
  refuse(file.path(), fmt::format("{} needs a column for each target ({}), but has {}", option,
                                  schema.targets.size(), columns.size()));
}

}  // namespace glmsweep::io
