// Splits that the caller lists row by row, as partitions. Consecutive ones share a partition, and
// with it their passes, where they are the folds of one validation or a growing window.
#pragma once

#include "host/spec/partition.hpp"

namespace glmsweep::detail {

/// The most splits that every partition can take. Throws InputError for a row that is out of
/// range, and for a split that trains or tests on nothing.
Index splits_per_partition(std::span<const ListedSplit> splits, const Target& target);

/// For that many consecutive splits.
Partition partition_listed(std::span<const ListedSplit> splits, const Target& target);

}  // namespace glmsweep::detail
