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

}  // namespace

Shuffler::Shuffler(const Options& options, const Target& target, const ValidationPlan& validation)
    : seed_(options.seed), rows_(target.rows()) {
  // Smaller folds would leave too few ways to shuffle within them.
  constexpr Index kMinFoldRows = 4;
  const Partition& partition = *validation.partition(0);
  const bool is_stratified = target.kinds() > 1 && !validation.leaves_one_out();
  // Folds that were made of whole groups hold a shuffle within groups in every repeat.
  const bool has_whole_groups = !options.groups.empty() && validation.shuffles();
  const Index rows = std::ssize(partition.order);
  const bool repeats_rows = partition.rows_of(partition.full_fit()).end < rows;
  const bool has_room =
      validation.repeats() == 1 && !repeats_rows && rows >= kMinFoldRows * partition.segments();
  stays_in_folds_ = is_stratified && (has_whole_groups || has_room);
  moves_folds_ = is_stratified && !stays_in_folds_;

  std::map<std::tuple<Index, Index, double>, std::vector<Index>> cells;
  for (Index s = 0; s < partition.splits.back().end; ++s) {
    for (Index i = partition.bounds[s]; i < partition.bounds[s + 1]; ++i) {
      const Index row = partition.order[i];
      const Index group = options.groups.empty() ? 0 : options.groups[row];
      cells[{stays_in_folds_ ? s : 0, group, target.stratum(row)}].push_back(row);
    }
  }
  for (auto& [key, cell] : cells) {
    std::ranges::sort(cell);
    cells_.push_back(std::move(cell));
  }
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
