#include "host/spec/listed_splits.hpp"

#include <fmt/format.h>

#include <numeric>
#include <optional>
#include <utility>

#include "glmsweep/errors.hpp"

namespace glmsweep::detail {
namespace {

/// Returns whether it lists some row more than once.
bool check_listed(const ListedSplit& split, Index number, const Target& target) {
  std::vector<bool> is_listed(target.rows());
  bool repeats = false;
  for (const auto& [rows, use] : {std::pair(&split.train, "train"), {&split.test, "test"}}) {
    for (const Index row : *rows) {
      if (row < 0 || row >= target.rows()) {
        throw InputError(fmt::format("split {} lists the row index {}, but there are {} rows",
                                     number + 1, row, target.rows()));
      }
      repeats = repeats || is_listed[row];
      is_listed[row] = true;
    }
    if (std::ranges::none_of(*rows, [&](Index row) { return target.weight(row) > 0; })) {
      throw InputError(
          fmt::format("split {} has no rows of weight above 0 to {} on", number + 1, use));
    }
  }
  return repeats;
}

/// Leaves out empty segments and rows of weight 0. The splits are in units of `segments`.
Partition join_segments(std::vector<std::vector<Index>> segments, std::span<const Split> splits,
                        const Target& target) {
  Partition partition{{}, {0}, {}};
  // What each bound becomes.
  std::vector<Index> places = {0};
  for (std::vector<Index>& rows : segments) {
    std::erase_if(rows, [&](Index row) { return target.weight(row) == 0; });
    std::ranges::sort(rows);
    partition.order.insert(partition.order.end(), rows.begin(), rows.end());
    if (!rows.empty()) partition.bounds.push_back(std::ssize(partition.order));
    places.push_back(partition.segments());
  }
  for (const Split& split : splits) {
    partition.splits.push_back(
        {places[split.test_begin], places[split.test_end], places[split.end], places[split.begin]});
  }
  return partition;
}

/// The first three segments have each row once, for the fit to all rows.
Partition partition_repeating(const ListedSplit& split, const Target& target) {
  enum Part : Index { kUnused, kTrain, kTest, kTestAgain, kTrainAgain, kParts };
  std::vector<std::vector<Index>> segments(kParts);
  std::vector<bool> is_listed(target.rows());
  const auto add = [&](Index row, Part first, Part again) {
    segments[is_listed[row] ? again : first].push_back(row);
    is_listed[row] = true;
  };
  for (const Index row : split.train) add(row, kTrain, kTrainAgain);
  for (const Index row : split.test) add(row, kTest, kTestAgain);
  for (Index row = 0; row < target.rows(); ++row) {
    if (!is_listed[row]) segments[kUnused].push_back(row);
  }
  const std::array splits = {Split{kTest, kTrainAgain, kParts, kTrain}, Split{0, 0, kTestAgain}};
  return join_segments(std::move(segments), splits, target);
}

/// A segment for each row, and the splits in segments.
struct Arrangement {
  std::vector<Index> segment_of;
  std::vector<Split> splits;
};

/// Folds are [test 0, test 1, ..., always trains, unused], and a growing window is
/// [always trains, test 0, test 1, ..., unused].
std::optional<Arrangement> arrange(std::span<const ListedSplit> listed, Index rows, bool grows) {
  const Index count = std::ssize(listed);
  const Index unused = count + 1;
  Arrangement found{std::vector<Index>(rows, unused), {}};
  for (const Index row : listed[0].train) found.segment_of[row] = grows ? 0 : count;
  for (Index k = 0; k < count; ++k) {
    const Index own = grows ? k + 1 : k;
    found.splits.push_back({own, own + 1, grows ? own + 1 : unused});
    for (const Index row : listed[k].test) found.segment_of[row] = own;
  }
  std::vector<Index> starts(unused + 2);
  for (const Index segment : found.segment_of) ++starts[segment + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (Index k = 0; k < count; ++k) {
    const Split split = found.splits[k];
    const Split own{starts[split.test_begin], starts[split.test_end], starts[split.end]};
    const bool is_as_listed =
        own.test_end - own.test_begin == std::ssize(listed[k].test) &&
        own.training_rows() == std::ssize(listed[k].train) &&
        std::ranges::all_of(listed[k].test,
                            [&](Index row) { return split.tests(found.segment_of[row]); }) &&
        std::ranges::all_of(listed[k].train,
                            [&](Index row) { return split.trains(found.segment_of[row]); });
    if (!is_as_listed) return {};
  }
  return found;
}

std::optional<Arrangement> arrange(std::span<const ListedSplit> listed, Index rows) {
  auto as_folds = arrange(listed, rows, false);
  return as_folds ? std::move(as_folds) : arrange(listed, rows, true);
}

}  // namespace

Index splits_per_partition(std::span<const ListedSplit> splits, const Target& target) {
  const Index count = std::ssize(splits);
  if (count == 0) throw InputError("the list of splits is empty");
  bool repeats = false;
  for (Index k = 0; k < count; ++k) repeats |= check_listed(splits[k], k, target);
  for (Index each = count; each > 1 && !repeats; --each) {
    bool fits = count % each == 0;
    for (Index first = 0; fits && first < count; first += each) {
      fits = arrange(splits.subspan(first, each), target.rows()).has_value();
    }
    if (fits) return each;
  }
  return 1;
}

Partition partition_listed(std::span<const ListedSplit> splits, const Target& target) {
  if (check_listed(splits[0], 0, target)) return partition_repeating(splits[0], target);
  Arrangement found = *arrange(splits, target.rows());
  std::vector<std::vector<Index>> segments(splits.size() + 2);
  for (Index row = 0; row < target.rows(); ++row) segments[found.segment_of[row]].push_back(row);
  found.splits.push_back({0, 0, std::ssize(segments)});
  return join_segments(std::move(segments), found.splits, target);
}

}  // namespace glmsweep::detail
