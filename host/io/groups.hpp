// The groups of --groups, from their labels.
#pragma once

#include <string>
#include <vector>

#include "host/io/data_file.hpp"

namespace glmsweep::io {

/// Each row's rank among the distinct labels of a column. A misspelt label splits its group
/// between training and validation, so labels that look alike add to `warnings`.
std::vector<Index> read_groups(const DataFile& file, Index column,
                               std::vector<std::string>& warnings);

}  // namespace glmsweep::io
