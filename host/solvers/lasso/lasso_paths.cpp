#include "host/solvers/lasso/lasso_paths.hpp"

#include <algorithm>
#include <utility>

#include "host/solvers/core/basis_memory.hpp"
#include "host/solvers/lasso/admm.hpp"

namespace glmsweep::detail {
namespace {

/// Solving further costs little here, and makes a model all but independent of its path.
double path_tolerance(const Problem& problem) { return 0.1 * problem.tolerance(); }

void launch_paths(const Problem& problem, FollowPaths kernel, Index paths) {
  kernel.tolerance = path_tolerance(problem);
  problem.tracker.use_method("active-set");
  problem.backend.launch(kernel, paths,
                         kernel.bases.numbers.first.rows * kernel.bases.numbers.first.rows);
  problem.tracker.finish_models(0);
}

/// The terms that a path may select before ADMM takes over. ADMM's products fill the device however
/// few the paths are, so it takes over sooner if their teams do not.
Index max_sparse_terms(const Tuning& tuning, Index terms, Index paths) {
  constexpr Index kAlwaysSparse = 40;
  const double fill =
      std::min(1.0, static_cast<double>(paths) / static_cast<double>(tuning.full_teams));
  const double when_full = std::max(static_cast<double>(tuning.min_dense_terms),
                                    tuning.min_dense_share * static_cast<double>(terms));
  return std::max(kAlwaysSparse, static_cast<Index>(square(fill) * when_full));
}

/// Paths are counted as in FollowPaths, and each has a range of points that are still to solve.
class OpenPaths {
 public:
  OpenPaths(const Problem& problem, std::span<const GaussianBatch> batches)
      : problem_(problem),
        batches_(batches),
        on_device_(problem.backend, batches),
        shape_(batches[0]) {
    for (const GaussianBatch& batch : batches) {
      ranges_.insert(ranges_.end(), shape_.splits() * shape_.targets(), {0, batch.points()});
    }
  }

  Index size() const { return std::ssize(ranges_); }
  bool is_finished() const {
    return std::ranges::all_of(ranges_, [](PointRange range) { return range.begin == range.end; });
  }

  void follow(Index max_members) {
    const Index paths = std::ssize(ranges_);
    const Index most = batch_size(2 * problem_.backend.tuning().batch_bytes,
                                  BasisMemory::footprint(shape_.terms()), paths);
    const Buffer<PointRange> ranges(problem_.backend, ranges_);
    BasisMemory bases(problem_.backend, shape_.terms(), most);
    for (const auto& [first, count] : in_batches(paths, most)) {
      if (first > 0) bases.clear();
      launch_paths(problem_,
                   {on_device_.data(), first, bases.view(), ranges.data() + first, max_members},
                   count);
    }
    ranges_ = ranges.download();
  }

  /// Solves the rest of some splits' paths by ADMM. If it gives up on some models, their path is
  /// opened again from the point before the first of them.
  void solve_densely(Index first_split, Index splits) {
    std::vector<std::vector<PathPoint>> models;
    for (Index k = 0; k < splits; ++k) models.push_back(take_open_models(first_split + k));
    if (std::ranges::all_of(models, &std::vector<PathPoint>::empty)) return;
    for (const PathPoint at : solve_by_admm(problem_, shape_.moments.slice(first_split, splits),
                                            on_device_.data(), models, path_tolerance(problem_))) {
      const Index point = at.system % batches_[at.batch].points();
      const Index before = std::max<Index>(point - 1, 0);
      PointRange& range = range_of(at.batch, at.system / batches_[at.batch].points(), at.target);
      range = {range.end > 0 ? std::min(range.begin, before) : before,
               std::max(range.end, point + 1)};
    }
  }

 private:
  std::vector<PathPoint> take_open_models(Index split) {
    std::vector<PathPoint> models;
    for (Index batch = 0; batch < std::ssize(batches_); ++batch) {
      for (Index target = 0; target < shape_.targets(); ++target) {
        const PointRange range = std::exchange(range_of(batch, split, target), {});
        for (Index point = range.begin; point < range.end; ++point) {
          models.push_back({batch, split * batches_[batch].points() + point, target});
        }
      }
    }
    return models;
  }

  PointRange& range_of(Index batch, Index split, Index target) {
    return ranges_[(batch * shape_.splits() + split) * shape_.targets() + target];
  }

  const Problem& problem_;
  std::span<const GaussianBatch> batches_;
  Buffer<GaussianBatch> on_device_;
  const GaussianBatch& shape_;
  std::vector<PointRange> ranges_;
};

}  // namespace

void follow_paths(const Problem& problem, std::span<const GaussianBatch> batches) {
  const Tuning& tuning = problem.backend.tuning();
  const Index terms = batches[0].terms();
  OpenPaths paths(problem, batches);
  // ADMM inverts one matrix for each split, which pays only if enough paths share it.
  if (std::ssize(batches) * batches[0].targets() >= tuning.min_dense_paths) {
    paths.follow(max_sparse_terms(tuning, terms, paths.size()));
    // Splits that step together waste some columns, which only a device of many teams repays.
    const Index most = batch_size(tuning.batch_bytes, terms * terms, tuning.full_teams);
    for (const auto& [first, count] : in_batches(batches[0].splits(), most))
      paths.solve_densely(first, count);
  }
  if (!paths.is_finished()) paths.follow(terms);
}

void continue_paths(const Problem& problem, const GaussianBatch& batch, const Bases& bases,
                    std::span<const PointRange> ranges) {
  const Buffer<GaussianBatch> on_device(problem.backend, std::span(&batch, 1));
  const Buffer<PointRange> points(problem.backend, ranges);
  launch_paths(problem, {on_device.data(), 0, bases, points.data(), batch.terms()}, points.size());
}

}  // namespace glmsweep::detail
