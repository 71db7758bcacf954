// Which columns of the data file serve as what.
#pragma once

#include <set>

#include "host/io/formats/data_file.hpp"
#include "host/io/input/input.hpp"

namespace glmsweep::io {

struct Roles {
  ColumnSet features;
  ColumnSet targets;
  /// These three have one column, or none if they were not asked for or come from a file.
  ColumnSet weights;
  ColumnSet fold_ids;
  ColumnSet groups;
  /// Among the features.
  std::set<Index> categorical;
};

/// Throws InputError for a column that is not there or has two roles.
Roles assign_roles(const DataFile& file, const InputRequest& request);

}  // namespace glmsweep::io
