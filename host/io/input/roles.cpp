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
  Roles roles;
  const auto find = [&](const std::string& name, const std::string& value,
                        Reading reading) -> const RowSource& {
    return roles.of_rows[name] = RowSource::find(columns, "--" + name, value, reading);
  };
  const auto take_unless_file = [&](const char* name, const std::string& value, Reading reading) {
    if (value.empty()) return;
    const RowSource& source = find(name, value, reading);
    if (source.column) take(*source.column, source.option);
  };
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
  take_unless_file("weights", request.weights, Reading::number);
  take_unless_file("fold-ids", request.fold_ids, Reading::number);
  roles.folds_are_groups = !request.groups.empty() && request.groups == request.fold_ids;
  if (!roles.folds_are_groups) take_unless_file("groups", request.groups, Reading::category);
  for (const detail::ExtraName& extra : detail::kExtraNames) {
    if (!request.extras.contains(extra.name)) continue;
    const RowSource& source = find(extra.name, request.extras.at(extra.name), reading_of(extra));
    // A policy may be weighted by its exposure, and a stratum may be held out whole.
    const auto twin = roles.of_rows.find(extra.predicts() ? "weights" : "groups");
    if (source.column && (twin == roles.of_rows.end() || twin->second.column != source.column))
      take(*source.column, source.option);
  }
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
