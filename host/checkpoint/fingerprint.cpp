#include "host/checkpoint/fingerprint.hpp"

#include <omp.h>
#include <xxhash.h>

#include <numeric>

#include "host/arrays/on_host.hpp"

namespace glmsweep::detail {
namespace {

class Hasher {
 public:
  template <class... Values>
  Hasher& add(const Values&... values) {
    (add_one(values), ...);
    return *this;
  }
  std::uint64_t finish(std::uint64_t seed = 0) { return hash_values(words_, seed); }

 private:
  template <class T>
  void add_one(const T& value) {
    words_.push_back(static_cast<double>(value));
  }
  template <class T>
  void add_one(const std::vector<T>& values) {
    add_one(values.size());
    for (const T& value : values) add_one(value);
  }

  std::vector<double> words_;
};

std::uint64_t hash_validation(const Options& options, Metric metric) {
  Hasher hasher;
  const Validation& kind = options.validation;
  hasher.add(kind.index(), options.groups, options.repeats, metric, options.selection,
             options.select_shared);
  if (const auto* k_fold = std::get_if<KFold>(&kind)) hasher.add(k_fold->folds);
  if (const auto* given = std::get_if<FoldIds>(&kind)) hasher.add(given->ids);
  if (const auto* holdout = std::get_if<Holdout>(&kind)) hasher.add(holdout->fraction);
  if (const auto* series = std::get_if<TimeSeries>(&kind)) hasher.add(series->folds);
  if (const auto* listed = std::get_if<ListedSplits>(&kind)) {
    for (const ListedSplit& split : listed->splits) {
      const std::uint64_t hash = Hasher().add(split.train, split.test).finish();
      hasher.add(as_doubles({&hash, 1}));
    }
  }
  if (!options.other_metrics.empty()) hasher.add(options.other_metrics);
  if (options.validation_set) hasher.add(options.validation_set->x().rows());
  return hasher.finish(options.seed);
}

}  // namespace

std::uint64_t hash_values(std::span<double> values, std::uint64_t seed) {
  for (double& value : values) value += 0.0;
  return XXH3_64bits_withSeed(values.data(), values.size_bytes(), seed);
}

Fingerprint fingerprint_options(const Options& options, const Target& target,
                                std::span<const GridPath> grid, Metric metric) {
  Hasher paths;
  for (const GridPath& path : grid) {
    paths.add(path.degree, path.penalty.l1_ratio, path.points, path.lambdas, path.penalty.factors);
  }
  // What released checkpoints did not cover is added only where it is used.
  Hasher model;
  model.add(target.family(), options.intercept, options.standardize);
  if (target.traits().has_log_link) model.add(target.spec().family, target.spec().parameter);
  if (options.class_weights.balanced) model.add(true);
  for (const auto& [label, weight] : options.class_weights.of_labels) model.add(label, weight);
  if (!options.lower.empty() || !options.upper.empty()) paths.add(options.lower, options.upper);
  if (!options.feature_groups.empty() || options.group_classes)
    paths.add(options.feature_groups, options.group_classes);
  return {0, model.finish(), paths.add(options.lambda_min_ratio.value_or(0)).finish(),
          hash_validation(options, metric),
          Hasher()
              .add(options.solver, options.precision, options.tolerance_in_use(),
                   options.max_iterations)
              .finish()};
}

std::uint64_t hash_row(const MatrixView& rows, Index row, std::uint64_t seed,
                       std::vector<double>& room, SparseHash kind) {
  const bool is_listed = rows.is_sparse() && kind == SparseHash::of_entries;
  room.assign(is_listed ? 0 : rows.columns(), 0);
  if (is_listed) room.push_back(static_cast<double>(rows.columns()));
  for_each_entry(rows, row, [&](Index j, double value) {
    if (is_listed) {
      room.insert(room.end(), {static_cast<double>(j), value});
    } else {
      room[j] = value;
    }
  });
  return hash_values(room, seed);
}

std::uint64_t hash_rows(std::span<const MatrixView> views, Index first, int threads,
                        Collective& ranks, SparseHash kind) {
  std::uint64_t sum = 0;
  std::vector<std::vector<double>> room(threads);
  for (Index v = 0; v < std::ssize(views); ++v) {
    for_each_block(views[v], [&](Index start, const MatrixView& rows) {
      // No thread may fail to allocate.
      Index longest = rows.is_sparse() && kind == SparseHash::of_entries ? 0 : rows.columns();
      for (Index i = 0; rows.is_sparse() && i < rows.rows(); ++i)
        longest = std::max(longest, 1 + 2 * sparse_row(rows, i).size());
      for (std::vector<double>& own : room) own.reserve(longest);
#pragma omp parallel for schedule(static) num_threads(threads) reduction(+ : sum)
      for (Index i = 0; i < rows.rows(); ++i) {
        sum += hash_row(rows, i, (first + start + i) * std::ssize(views) + v,
                        room[omp_get_thread_num()], kind);
      }
      return true;
    });
  }
  const std::vector<std::uint64_t> sums = as_hashes(ranks.all_gather(as_doubles({&sum, 1})));
  return std::reduce(sums.begin(), sums.end());
}

}  // namespace glmsweep::detail
