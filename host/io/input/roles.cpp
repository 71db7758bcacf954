#include "host/io/input/roles.hpp"

#include <fmt/format.h>

#include "glmsweep/errors.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {

Roles assign_roles(const DataFile& file, const InputRequest& request) {
  const Columns& columns = file.columns();
  std::map<Index, std::string_view> taken_by;
  const auto take = [&](Index column, std::string_view option) {
    if (taken_by.emplace(column, option).second) return column;
    throw InputError(fmt::format("{}: the column {} is already given in {}", option,
                                 quote(columns.name(column)), taken_by[column]));
  };
  const auto take_unless_file = [&](const std::string& reference, std::string_view option) {
    if (reference.empty()) return ColumnSet();
    if (const auto column = columns.find(reference, option))
      return ColumnSet{take(*column, option)};
    std::error_code ignored;
    if (std::filesystem::exists(reference, ignored)) return ColumnSet();
    throw InputError(fmt::format("{}: \"{}\" is neither a column nor a file", option, reference));
  };
  Roles roles;
  for (const std::string& name : request.targets) {
    roles.targets.push_back(take(columns.require(name, "--target"), "--target"));
  }
  if (const auto shape = file.libsvm_shape()) {
    if (request.targets.empty() && request.y.empty()) roles.targets.push_back(shape->features);
    taken_by.emplace(shape->features, "the LIBSVM label");
  } else if (request.targets.empty() && request.y.empty()) {
    throw InputError(fmt::format(
        "--target or --y is required; the columns are {}",
        columns.named ? quote_some(columns.names, 20) : fmt::format("1 to {}", columns.size())));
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
  for (const std::string& name : request.categorical) {
    const Index column = columns.require(name, "--categorical");
    if (std::ranges::count(roles.features, column) == 0) {
      throw InputError(
          fmt::format("--categorical: {} is not a feature; for a target of labels, give --family",
                      quote(name)));
    }
    roles.categorical.insert(column);
  }
  return roles;
}

}  // namespace glmsweep::io
