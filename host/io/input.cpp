#include "host/io/input.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "glmsweep/errors.hpp"
#include "host/io/cell.hpp"
#include "host/io/npy.hpp"
#include "host/io/table.hpp"

namespace glmsweep::io {
namespace {

/// Which column of the data file serves as what.
struct Roles {
  std::vector<Index> features;
  std::optional<Index> target;
  std::optional<Index> weights;
  std::optional<Index> fold_ids;
};

std::optional<Index> column_unless_file(const Columns& columns, const std::string& reference,
                                        std::string_view option) {
  if (reference.empty()) return std::nullopt;
  const auto column = columns.find(reference, option);
  std::error_code ignored;
  if (!column && !std::filesystem::exists(reference, ignored)) {
    throw InputError(fmt::format("{}: \"{}\" is neither a column nor a file", option, reference));
  }
  return column;
}

Roles assign_roles(const Columns& columns, const InputRequest& request) {
  Roles roles;
  if (request.y.empty()) roles.target = columns.require(request.target, "--target");
  roles.weights = column_unless_file(columns, request.weights, "--weights");
  roles.fold_ids = column_unless_file(columns, request.fold_ids, "--fold-ids");

  std::map<Index, std::string_view> taken_by;
  const auto take = [&](std::optional<Index> column, std::string_view option) {
    if (!column || taken_by.emplace(*column, option).second) return;
    throw InputError(fmt::format("{}: the column {} is already given in {}", option,
                                 quote(columns.name(*column)), taken_by[*column]));
  };
  take(roles.target, "--target");
  take(roles.weights, "--weights");
  take(roles.fold_ids, "--fold-ids");
  // Dropping the target is no conflict: pandas users do it to get the features.
  for (const std::string& name : request.drop) {
    taken_by.emplace(columns.require(name, "--drop"), "--drop");
  }
  for (const std::string& name : request.features) {
    roles.features.push_back(columns.require(name, "--features"));
    take(roles.features.back(), "--features");
  }
  if (request.features.empty()) {
    for (Index column = columns.row_names ? 1 : 0; column < columns.size(); ++column) {
      if (!taken_by.contains(column)) roles.features.push_back(column);
    }
  }
  return roles;
}

// The judge is the JSON writer that will get the name once the sweep has run.
bool is_utf8(const std::string& text) {
  try {
    return !nlohmann::json(text).dump().empty();
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

Schema make_schema(const FilePath& file, const Columns& columns, const Roles& roles) {
  std::map<std::string_view, Index> column_named;
  const auto variable = [&](Index column) {
    const std::string& name = columns.name(column);
    if (!is_utf8(name)) {
      refuse(file, fmt::format("the name of column {} is not valid UTF-8; save the file as UTF-8",
                               column + 1));
    }
    if (!column_named.emplace(name, column).second) {
      refuse(file, fmt::format("columns {} and {} are both named {}; rename one, or --drop it by "
                               "its number",
                               column_named[name] + 1, column + 1, quote(name)));
    }
    return Variable{name, column};
  };
  Schema schema;
  for (const Index column : roles.features) schema.features.push_back(variable(column));
  schema.target = roles.target ? variable(*roles.target) : Variable{"y", std::nullopt};
  schema.columns = columns.size();
  schema.named = columns.named;
  return schema;
}

std::string describe(const TableLayout& layout) {
  const std::map<char, std::string_view> names = {
      {',', "comma"}, {';', "semicolon"}, {'\t', "tab"}, {' ', "space"}};
  return fmt::format("{}-separated, {}{}", names.at(layout.separator),
                     layout.columns.named ? "header" : "no header",
                     layout.columns.row_names ? ", row names in column 1" : "");
}

/// Reads the columns that have a role, and renumbers the roles as columns of the result.
Matrix read_used_columns(const FilePath& file, const TableLayout& layout, Roles& roles) {
  std::vector<Index> used = roles.features;
  std::iota(roles.features.begin(), roles.features.end(), 0);
  for (std::optional<Index>* role : {&roles.target, &roles.weights, &roles.fold_ids}) {
    if (!role->has_value()) continue;
    used.push_back(**role);
    *role = std::ssize(used) - 1;
  }
  return read_table(file, layout, used);
}

std::vector<Index> to_fold_ids(const MatrixView& values) {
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

Matrix read_any_matrix(const FilePath& file, Index rows) {
  if (is_npy(file)) {
    Matrix array = read_npy(file);
    if (array.view.rows() != 1 || array.view.columns() != rows) return array;
    // One row, such as a run's folds.npy.
    std::vector<double> values;
    for (Index i = 0; i < rows; ++i) values.push_back(array.view(0, i));
    return row_major_matrix(std::move(values), rows, 1);
  }
  const TableLayout layout = detect_layout(file);
  const Index first = layout.columns.row_names ? 1 : 0;
  std::vector<Index> columns(static_cast<std::size_t>(layout.columns.size() - first));
  std::iota(columns.begin(), columns.end(), first);
  return read_table(file, layout, columns);
}

}  // namespace

Matrix read_vector(const FilePath& file, Index rows, std::string_view option) {
  Matrix vector = read_any_matrix(file, rows);
  if (vector.view.columns() != 1) {
    refuse(file,
           fmt::format("{} takes one column, but there are {}{}", option, vector.view.columns(),
                       option == "--y" ? "; several targets are not supported" : ""));
  }
  if (vector.view.rows() != rows) {
    refuse(file, fmt::format("{} has {} values, but the data has {} rows", option,
                             vector.view.rows(), rows));
  }
  return vector;
}

Input read_input(const InputRequest& request) {
  Input input;
  Matrix data;
  std::optional<TableLayout> layout;
  if (is_npy(request.data)) {
    if (request.header) refuse(request.data, "--header is for text tables, and this is .npy");
    data = read_npy(request.data);
    if (data.view.rows() == 0) refuse(request.data, "the array has no rows");
    input.format =
        data.view.element() == Element::float32 ? ".npy, as float32" : ".npy, as float64";
  } else {
    layout = detect_layout(request.data, request.header);
    input.format = describe(*layout);
  }
  const Columns columns = layout ? layout->columns : Columns::unnamed(data.view.columns());
  Roles roles = assign_roles(columns, request);
  input.schema = make_schema(request.data, columns, roles);
  if (layout) data = read_used_columns(request.data, *layout, roles);
  input.schema.rows = data.view.rows();

  const auto vector = [&](std::optional<Index> column, const FilePath& file, const char* option) {
    return column ? take_columns(data, std::span(&*column, 1))
                  : read_vector(file, input.schema.rows, option);
  };
  input.x = take_columns(data, roles.features);
  input.y = vector(roles.target, request.y, "--y");
  if (!request.weights.empty()) input.weights = vector(roles.weights, request.weights, "--weights");
  if (!request.fold_ids.empty()) {
    input.fold_ids = to_fold_ids(vector(roles.fold_ids, request.fold_ids, "--fold-ids").view);
  }
  return input;
}

}  // namespace glmsweep::io
