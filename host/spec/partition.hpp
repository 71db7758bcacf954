// Validation as a partition of the rows into segments. A model trains on some segments and is
// scored on others, so x is never copied for a fold.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "glmsweep/options.hpp"
#include "host/comm/collective.hpp"
#include "host/spec/target.hpp"
#include "kernels/ops/core/replicate.hpp"

namespace glmsweep::detail {

struct Partition {
  /// The rows of positive weight, segment after segment, and where each segment starts and the
  /// last one ends. The solvers' row numbers are places in this order. If a listed split repeats
  /// rows, their further copies come last, beyond the rows of the fit to all rows.
  std::vector<Index> order;
  std::vector<Index> bounds;
  /// In units of segments. The last is the fit to all rows, which holds nothing out.
  std::vector<Split> splits;
  Index repeat = 0;
  /// If this is one rank's share of the splits: the number of its first.
  Index first_split = 0;
  /// If it is one rank's share of the rows: the partition of all, and the largest share.
  std::shared_ptr<const Partition> whole = {};
  Index max_rows = 0;

  /// For resamples, which all train on every row and differ in their weights: [splits, order].
  std::vector<double> weights = {};

  bool has_resamples() const { return !weights.empty(); }
  const Partition& of_all_ranks() const { return whole ? *whole : *this; }
  /// On any rank.
  Index most_rows() const { return whole ? max_rows : std::ssize(order); }
  Index segments() const { return std::ssize(bounds) - 1; }
  Index full_fit() const { return std::ssize(splits) - 1; }
  Split rows_of(Index number) const {
    const Split split = splits[number];
    return {bounds[split.test_begin], bounds[split.test_end], bounds[split.end],
            bounds[split.begin]};
  }
  /// For each of the data's rows, the split that holds it out, or -1.
  std::vector<Index> folds(Index rows) const;

  /// Whether test(row) holds for one of the data's rows that train this split. Stops at the first.
  template <class Test>
  bool any_training_row(Index split, Test test) const {
    const Split rows = rows_of(split);
    return std::any_of(order.begin() + rows.begin, order.begin() + rows.test_begin, test) ||
           std::any_of(order.begin() + rows.test_end, order.begin() + rows.end, test);
  }
  /// The numbers of the classes that have no training rows in this split.
  std::vector<Index> unseen_classes(const Target& target, Index split) const;
};

/// The same segments and splits on this rank's rows, which are those of `target`. A segment may
/// then be empty.
Partition share_rows(std::shared_ptr<const Partition> whole, const Target& target,
                     Collective& ranks);

/// A split for each of `resamples`, which are `target` with other weights, and then the fit to all
/// rows.
Partition partition_resamples(const Target& target, std::span<const Target> resamples);

/// Only KFold and Holdout use the seed and the groups. Listed splits must be able to share one.
Partition make_partition(const Target& target, const Validation& validation, std::uint64_t seed,
                         std::span<const Index> groups = {});

}  // namespace glmsweep::detail
