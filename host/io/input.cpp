#include "host/io/input.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "glmsweep/errors.hpp"
#include "host/io/cell.hpp"
#include "host/io/data_file.hpp"
#include "host/io/groups.hpp"
#include "host/io/npy.hpp"
#include "host/io/penalty_factors.hpp"

namespace glmsweep::io {
namespace {

/// Which columns of the data file serve as what. The last three have one column or none.
struct Roles {
  ColumnSet features;
  ColumnSet targets;
  ColumnSet weights;
  ColumnSet fold_ids;
  ColumnSet groups;
};

ColumnSet column_unless_file(const Columns& columns, const std::string& reference,
                             std::string_view option) {
  if (reference.empty()) return {};
  if (const auto column = columns.find(reference, option)) return {*column};
  std::error_code ignored;
  if (std::filesystem::exists(reference, ignored)) return {};
  throw InputError(fmt::format("{}: \"{}\" is neither a column nor a file", option, reference));
}

Roles assign_roles(const Columns& columns, const InputRequest& request) {
  std::map<Index, std::string_view> taken_by;
  const auto take = [&](Index column, std::string_view option) {
    if (taken_by.emplace(column, option).second) return column;
    throw InputError(fmt::format("{}: the column {} is already given in {}", option,
                                 quote(columns.name(column)), taken_by[column]));
  };
  const auto take_unless_file = [&](const std::string& reference, std::string_view option) {
    ColumnSet found = column_unless_file(columns, reference, option);
    for (const Index column : found) take(column, option);
    return found;
  };
  Roles roles;
  for (const std::string& name : request.targets) {
    roles.targets.push_back(take(columns.require(name, "--target"), "--target"));
  }
  roles.weights = take_unless_file(request.weights, "--weights");
  roles.fold_ids = take_unless_file(request.fold_ids, "--fold-ids");
  roles.groups = take_unless_file(request.groups, "--groups");
  // Dropping the target is no conflict: pandas users do it to get the features.
  for (const std::string& name : request.drop) {
    taken_by.emplace(columns.require(name, "--drop"), "--drop");
  }
  for (const std::string& name : request.features) {
    roles.features.push_back(take(columns.require(name, "--features"), "--features"));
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

/// Makes variables of a file's columns, and refuses names that a run folder could not record.
class VariableNamer {
 public:
  explicit VariableNamer(const DataFile& file) : file_(file) {}

  std::vector<Variable> variables(const ColumnSet& columns) {
    std::vector<Variable> found;
    found.reserve(columns.size());
    for (const Index column : columns) found.push_back({checked_name(column), column});
    return found;
  }

 private:
  const std::string& checked_name(Index column) {
    const std::string& name = file_.columns().name(column);
    if (!is_utf8(name)) {
      refuse(file_.path(),
             fmt::format("the name of column {} is not valid UTF-8; save the file as UTF-8",
                         column + 1));
    }
    if (!column_named_.emplace(name, column).second) {
      refuse(file_.path(), fmt::format("columns {} and {} are both named {}; rename or remove one",
                                       column_named_[name] + 1, column + 1, quote(name)));
    }
    return name;
  }

  const DataFile& file_;
  std::map<std::string_view, Index> column_named_;
};

Schema make_schema(const DataFile& data, const Roles& roles) {
  VariableNamer namer(data);
  Schema schema;
  schema.features = namer.variables(roles.features);
  schema.targets = namer.variables(roles.targets);
  schema.columns = data.columns().size();
  schema.named = schema.targets_named = data.columns().named;
  for (const Index column : roles.weights) schema.weights = {data.columns().name(column), column};
  return schema;
}

/// Reads the file of --y, and names its targets in the schema.
Matrix read_targets(const FilePath& file, Schema& schema) {
  const DataFile source(file, {}, schema.rows);
  const ColumnSet columns = source.value_columns();
  if (columns.empty()) refuse(file, "--y needs a column for each target, but there is none");
  schema.targets_named = source.columns().named && columns.size() > 1;
  if (schema.targets_named) schema.targets = VariableNamer(source).variables(columns);
  schema.targets.resize(columns.size());
  Index number = 0;
  for (Variable& target : schema.targets) {
    target.column.reset();
    if (schema.targets_named) continue;
    target.name = columns.size() == 1 ? "y" : fmt::format("y{}", ++number);
  }
  Matrix y = source.read({columns}).front();
  source.check_rows(y.view.rows(), "--y");
  return y;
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

}  // namespace

Input read_input(const InputRequest& request) {
  if (request.header && is_npy(request.data) && (request.test.empty() || is_npy(request.test))) {
    refuse(request.data, "--header is for text tables, and this is .npy");
  }
  const DataFile data(request.data, request.header);
  const Roles roles = assign_roles(data.columns(), request);
  Input input;
  input.format = data.format();
  input.schema = make_schema(data, roles);
  if (!request.penalty_factors.empty()) {
    input.penalty_factors =
        read_penalty_factors(request.penalty_factors, data.columns(), roles.features);
  }

  const std::vector<Matrix> parts =
      data.read({roles.features, roles.targets, roles.weights, roles.fold_ids});
  input.x = parts[0];
  const Index rows = input.schema.rows = input.x.view.rows();
  input.y = request.y.empty() ? parts[1] : read_targets(request.y, input.schema);
  const auto column_or_file = [&](const Matrix& column, const FilePath& file, const char* option) {
    return column.view.columns() == 1 ? column : read_vector(file, rows, option);
  };
  if (!request.weights.empty()) {
    input.weights = column_or_file(parts[2], request.weights, "--weights");
  }
  if (!request.fold_ids.empty()) {
    input.fold_ids = to_fold_ids(column_or_file(parts[3], request.fold_ids, "--fold-ids").view);
  }
  if (!roles.groups.empty()) {
    input.groups = read_groups(data, roles.groups.front(), input.warnings);
  } else if (!request.groups.empty()) {
    const DataFile source(request.groups, {}, rows);
    input.groups = read_groups(source, source.only_column("--groups"), input.warnings);
  }
  return input;
}

}  // namespace glmsweep::io
