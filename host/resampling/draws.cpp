#include "host/resampling/draws.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "host/base/batches.hpp"
#include "host/checkpoint/fingerprint.hpp"

namespace glmsweep::detail {
namespace {

std::uint64_t replicate_seed(std::uint64_t seed, Resampling kind, Index number) {
  std::array words = {static_cast<double>(kind), static_cast<double>(number)};
  return hash_values(words, seed);
}

using Cells = std::vector<std::vector<Index>>;

/// The rows by their group and stratum, and if `by_fold` by their segment too.
Cells find_cells(const Options& options, const Target& target, const Partition& partition,
                 bool by_fold) {
  std::map<std::tuple<Index, Index, double>, std::vector<Index>> by_key;
  for (Index s = 0; s < partition.splits.back().end; ++s) {
    for (Index i = partition.bounds[s]; i < partition.bounds[s + 1]; ++i) {
      const Index row = partition.order[i];
      const Index group = options.groups.empty() ? 0 : options.groups[row];
      by_key[{by_fold ? s : 0, group, target.stratum(row)}].push_back(row);
    }
  }
  Cells cells;
  for (auto& [key, rows] : by_key) {
    std::ranges::sort(rows);
    cells.push_back(std::move(rows));
  }
  return cells;
}

/// How many rows a shuffle within these cells gives another class, on average. Every time of a
/// Cox model counts as a class of its own.
double count_moving(const Cells& cells, const Target& target) {
  double moving = 0;
  for (const std::vector<Index>& rows : cells) {
    std::map<std::pair<Index, double>, double> counts;
    for (const Index row : rows)
      ++counts[{target.kind(row), target.traits().is_survival ? target.time(row) : 0}];
    for (const auto& [key, count] : counts)
      moving += count * (1 - count / static_cast<double>(rows.size()));
  }
  return moving;
}

bool varies_within(const Cells& cells, const Target& target) {
  for (const std::vector<Index>& rows : cells) {
    for (const Index row : rows) {
      if (!target.has_same_y(row, target, rows[0])) return true;
    }
  }
  return false;
}

}  // namespace

Shuffler::Shuffler(const Options& options, const Target& target, const ValidationPlan& validation)
    : seed_(options.seed), rows_(target.rows()) {
  const Partition& partition = *validation.partition(0);
  Cells free = find_cells(options, target, partition, false);
  if (!varies_within(free, target)) return;
  cells_ = std::move(free);
  if (target.kinds() == 1 || validation.leaves_one_out()) return;

  // Folds that were made of whole groups hold a shuffle within groups in every repeat.
  const bool has_whole_groups = !options.groups.empty() && validation.shuffles();
  const bool repeats_rows =
      partition.rows_of(partition.full_fit()).end < std::ssize(partition.order);
  // Folds that are tiny, or that each have mostly one class, would hold too many rows in place.
  Cells in_folds = find_cells(options, target, partition, true);
  stays_in_folds_ =
      has_whole_groups || (validation.repeats() == 1 && !repeats_rows &&
                           count_moving(in_folds, target) >= 0.75 * count_moving(cells_, target));
  moves_folds_ = !stays_in_folds_;
  if (stays_in_folds_) cells_ = std::move(in_folds);
}

// Fisher and Yates's shuffle. That of the standard library differs from one library to the next.
std::vector<Index> Shuffler::sources(Index shuffle) const {
  std::mt19937_64 random(replicate_seed(seed_, Resampling::permutations, shuffle));
  std::vector<Index> sources = sequence(rows_);
  for (const std::vector<Index>& rows : cells_) {
    for (size_t k = 1; k < rows.size(); ++k)
      std::swap(sources[rows[k]], sources[rows[random() % (k + 1)]]);
  }
  return sources;
}

Partition move_folds(Partition partition, std::span<const Index> sources) {
  std::vector<Index> destinations(sources.size());
  for (Index row = 0; row < std::ssize(sources); ++row) destinations[sources[row]] = row;
  for (Index& row : partition.order) row = destinations[row];
  for (Index s = 0; s < partition.segments(); ++s) {
    std::sort(partition.order.begin() + partition.bounds[s],
              partition.order.begin() + partition.bounds[s + 1]);
  }
  return partition;
}

std::vector<double> draw_half_sample(const Options& options, const Target& target, Index number) {
  const Partition halves = make_partition(
      target, KFold{2}, replicate_seed(options.seed, Resampling::stability, number / 2),
      options.groups);
  std::vector<double> counts(target.rows());
  for (Index i = halves.bounds[number % 2]; i < halves.bounds[number % 2 + 1]; ++i)
    counts[halves.order[i]] = 1;
  return counts;
}

Bootstrapper::Bootstrapper(const Options& options, const Target& target)
    : seed_(options.seed),
      rows_(target.rows()),
      groups_(target, options.groups.empty() ? sequence(target.rows()) : options.groups) {}

std::vector<double> Bootstrapper::counts(Index resample) const {
  std::mt19937_64 random(replicate_seed(seed_, Resampling::bootstrap, resample));
  std::vector<double> counts(rows_);
  for (Index k = 0; k < groups_.count(); ++k) {
    for (const Index row : groups_.rows(static_cast<Index>(random() % groups_.count())))
      ++counts[row];
  }
  return counts;
}

}  // namespace glmsweep::detail
