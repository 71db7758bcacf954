#include "host/spec/partition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <set>
#include <utility>

#include "glmsweep/errors.hpp"
#include "host/spec/groups.hpp"
#include "host/spec/listed_splits.hpp"

namespace glmsweep::detail {
namespace {

constexpr Index kAlwaysTrains = -1;

/// What the kinds of validation that shuffle are given.
struct Shuffle {
  std::uint64_t seed;
  std::span<const Index> groups;
};

/// Sorts the rows by fold(row), which is below `folds` or kAlwaysTrains, keeping their order.
template <class Fold>
Partition group_rows(const Target& target, Index folds, Fold fold) {
  const auto segment = [&](Index row) {
    const Index id = fold(row);
    return id == kAlwaysTrains ? folds : id;
  };
  Partition partition;
  partition.bounds.assign(folds + 2, 0);
  for (Index i = 0; i < target.rows(); ++i) {
    if (target.weight(i) > 0) ++partition.bounds[segment(i) + 1];
  }
  if (partition.bounds.back() == 0) partition.bounds.pop_back();
  std::partial_sum(partition.bounds.begin(), partition.bounds.end(), partition.bounds.begin());

  partition.order.resize(partition.bounds.back());
  std::vector<Index> next = partition.bounds;
  for (Index i = 0; i < target.rows(); ++i) {
    if (target.weight(i) > 0) partition.order[next[segment(i)]++] = i;
  }
  for (Index k = 0; k < folds; ++k) partition.splits.push_back({k, k + 1, partition.segments()});
  partition.splits.push_back({0, 0, partition.segments()});
  return partition;
}

/// The rows in use, class after class, and shuffled within each. std::shuffle is not used because
/// its result differs between standard libraries.
std::vector<Index> shuffle_by_class(const Target& target, std::uint64_t seed) {
  std::vector<std::vector<Index>> strata(target.kinds());
  std::mt19937_64 random(seed);
  for (Index i = 0; i < target.rows(); ++i) {
    if (target.weight(i) == 0) continue;
    std::vector<Index>& rows = strata[target.kind(i)];
    rows.push_back(i);
    std::swap(rows.back(), rows[random() % rows.size()]);
  }
  std::vector<Index> all;
  for (const std::vector<Index>& rows : strata) all.insert(all.end(), rows.begin(), rows.end());
  return all;
}

Partition partition_by(const KFold& k_fold, const Target& target, Shuffle shuffle) {
  if (k_fold.folds < 2) {
    throw InputError(fmt::format("cross-validation needs 2 or more folds, not {}", k_fold.folds));
  }
  if (!shuffle.groups.empty()) {
    const Groups groups(target, shuffle.groups);
    if (k_fold.folds > groups.count()) {
      throw InputError(
          fmt::format("there are more folds ({}) than groups ({}); ask for fewer folds",
                      k_fold.folds, groups.count()));
    }
    const auto fold = groups.deal(std::vector(k_fold.folds, 1.0), shuffle.seed);
    return group_rows(target, k_fold.folds, [&](Index row) { return fold[row]; });
  }
  const std::vector<Index> rows = shuffle_by_class(target, shuffle.seed);
  if (k_fold.folds > std::ssize(rows)) {
    throw InputError(
        fmt::format("there are more folds ({}) than rows{} ({}); ask for fewer folds", k_fold.folds,
                    std::ssize(rows) < target.rows() ? " of weight above 0" : "", rows.size()));
  }
  std::vector<int> fold(target.rows());
  for (Index k = 0; k < std::ssize(rows); ++k) fold[rows[k]] = static_cast<int>(k % k_fold.folds);
  return group_rows(target, k_fold.folds, [&](Index row) { return fold[row]; });
}

Partition partition_by(const Holdout& holdout, const Target& target, Shuffle shuffle) {
  if (!(holdout.fraction > 0 && holdout.fraction < 1)) {
    throw InputError(
        fmt::format("the holdout fraction must lie between 0 and 1, not {}", holdout.fraction));
  }
  if (!shuffle.groups.empty()) {
    const Groups groups(target, shuffle.groups);
    if (groups.count() < 2) throw InputError("a holdout needs 2 or more groups, but there is one");
    const auto fold = groups.deal(std::array{holdout.fraction, 1 - holdout.fraction}, shuffle.seed);
    return group_rows(target, 1, [&](Index row) { return fold[row] == 0 ? 0 : kAlwaysTrains; });
  }
  const std::vector<Index> rows = shuffle_by_class(target, shuffle.seed);
  const Index n = std::ssize(rows);
  const Index held = std::llround(holdout.fraction * static_cast<double>(n));
  if (held == 0 || held == n) {
    throw InputError(fmt::format("a holdout fraction of {} of {} rows leaves none to {}",
                                 holdout.fraction, n, held == 0 ? "score on" : "train on"));
  }
  // Evenly spaced picks give each class its share.
  std::vector<Index> fold(target.rows(), kAlwaysTrains);
  Index credit = n / 2;
  for (const Index row : rows) {
    credit += held;
    if (credit < n) continue;
    credit -= n;
    fold[row] = 0;
  }
  return group_rows(target, 1, [&](Index row) { return fold[row]; });
}

Partition partition_by(const FoldIds& given, const Target& target, Shuffle /*unused*/) {
  if (std::ssize(given.ids) != target.rows()) {
    throw InputError(
        fmt::format("there are {} fold ids for {} rows", given.ids.size(), target.rows()));
  }
  // Ids are usually small, and then a table finds and renumbers them faster than a search does.
  std::vector<Index> small(1024, kAlwaysTrains);
  std::set<Index> distinct;
  for (Index i = 0; i < target.rows(); ++i) {
    const Index id = given.ids[i];
    if (id < kAlwaysTrains) {
      throw InputError(
          fmt::format("the fold id of row {} is {}; ids are -1 (always train) or more", i + 1, id));
    }
    if (id == kAlwaysTrains || target.weight(i) == 0) continue;
    if (id >= std::ssize(small) || std::exchange(small[id], 0) != 0) distinct.insert(id);
  }
  const std::vector<Index> ids(distinct.begin(), distinct.end());
  if (ids.empty()) throw InputError("the fold ids hold no row out: all are -1");
  for (Index k = 0; k < std::ssize(ids) && ids[k] < std::ssize(small); ++k) small[ids[k]] = k;

  Partition partition = group_rows(target, std::ssize(ids), [&](Index row) -> Index {
    const Index id = given.ids[row];
    if (id == kAlwaysTrains) return id;
    return id < std::ssize(small) ? small[id] : std::ranges::lower_bound(ids, id) - ids.begin();
  });
  if (partition.segments() == 1) {
    throw InputError("the fold ids are all the same, which leaves no rows to train on");
  }
  return partition;
}

/// The rows in use, in their own order, as one segment that always trains.
Partition unsplit_rows(const Target& target) {
  return group_rows(target, 0, [](Index) { return kAlwaysTrains; });
}

Partition partition_by(const TimeSeries& series, const Target& target, Shuffle /*unused*/) {
  if (series.folds < 1) {
    throw InputError(fmt::format("a time series needs 1 or more folds, not {}", series.folds));
  }
  Partition partition{unsplit_rows(target).order, {0}, {}};
  const Index n = std::ssize(partition.order);
  const Index blocks = Index{series.folds} + 1;
  if (blocks > n) {
    throw InputError(fmt::format("a time series of {} folds needs {} rows{}, but there are {}",
                                 series.folds, blocks,
                                 n < target.rows() ? " of weight above 0" : "", n));
  }
  // The first block, which is never scored, takes the rows that are left over.
  for (Index k = 1; k <= blocks; ++k) partition.bounds.push_back(n % blocks + k * (n / blocks));
  for (Index k = 1; k < blocks; ++k) partition.splits.push_back({k, k + 1, k + 1});
  partition.splits.push_back({0, 0, blocks});
  return partition;
}

Partition partition_by(const LeaveOneOut& /*each*/, const Target& target, Shuffle /*unused*/) {
  Partition partition{unsplit_rows(target).order, {0}, {}};
  const Index n = std::ssize(partition.order);
  for (Index k = 0; k < n; ++k) {
    partition.bounds.push_back(k + 1);
    partition.splits.push_back({k, k + 1, n});
  }
  partition.splits.push_back({0, 0, n});
  return partition;
}

Partition partition_by(const NoValidation& /*none*/, const Target& target, Shuffle /*unused*/) {
  return unsplit_rows(target);
}

Partition partition_by(const ListedSplits& listed, const Target& target, Shuffle /*unused*/) {
  return partition_listed(listed.splits, target);
}

}  // namespace

std::vector<Index> Partition::folds(Index rows) const {
  std::vector<Index> fold(rows, kAlwaysTrains);
  for (Index k = 0; k < full_fit(); ++k) {
    const Split split = rows_of(k);
    for (Index i = split.test_begin; i < split.test_end; ++i) fold[order[i]] = k;
  }
  return fold;
}

std::vector<Index> Partition::unseen_classes(const Target& target, Index split) const {
  std::vector<Index> unseen;
  std::vector<bool> is_seen(target.classes().size());
  size_t seen = 0;
  const bool has_all = any_training_row(split, [&](Index row) {
    const Index c = target.kind(row);
    seen += is_seen[c] ? 0 : 1;
    is_seen[c] = true;
    return seen == is_seen.size();
  });
  for (Index c = 0; !has_all && c < std::ssize(is_seen); ++c) {
    if (!is_seen[c]) unseen.push_back(c);
  }
  return unseen;
}

Partition share_rows(std::shared_ptr<const Partition> whole, const Target& target,
                     Collective& ranks) {
  Partition own{{}, {0}, whole->splits, whole->repeat};
  for (Index s = 0; s < whole->segments(); ++s) {
    for (Index i = whole->bounds[s]; i < whole->bounds[s + 1]; ++i) {
      const Index row = whole->order[i] - target.first_row();
      if (row >= 0 && row < target.rows()) own.order.push_back(row);
    }
    own.bounds.push_back(std::ssize(own.order));
  }
  own.whole = std::move(whole);
  own.max_rows = -ranks.least(-std::ssize(own.order));
  return own;
}

Partition partition_resamples(const Target& target, std::span<const Target> resamples) {
  Partition partition = unsplit_rows(target);
  partition.splits.resize(resamples.size() + 1, partition.splits.back());
  partition.weights.reserve(partition.splits.size() * partition.order.size());
  for (size_t k = 0; k <= resamples.size(); ++k) {
    const Target& own = k < resamples.size() ? resamples[k] : target;
    for (const Index row : partition.order) partition.weights.push_back(own.weight(row));
  }
  return partition;
}

Partition make_partition(const Target& target, const Validation& validation, std::uint64_t seed,
                         std::span<const Index> groups) {
  return std::visit(
      [&](const auto& kind) {
        return partition_by(kind, target, {seed, groups});
      },
      validation);
}

}  // namespace glmsweep::detail
