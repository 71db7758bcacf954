// Which columns of the data file serve as what.
#pragma once

#include <set>

#include "host/io/formats/data_file.hpp"
#include "host/io/input/input.hpp"
#include "host/io/input/row_values.hpp"

namespace glmsweep::io {

struct Roles {
  ColumnSet features;
  ColumnSet targets;
  /// The options that were given of those with a value for each row, by name: "weights" and so on.
  std::map<std::string, RowSource> of_rows;
  /// Among the features.
  std::set<Index> categorical;
  /// Whether --groups names the same as --fold-ids, which holds out one group at a time.
  bool folds_are_groups = false;
};

/// Throws InputError for a column that is not there, or has two roles that exclude each other.
Roles assign_roles(const DataFile& file, const InputRequest& request);

}  // namespace glmsweep::io
