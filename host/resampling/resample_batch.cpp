#include "host/resampling/resample_batch.hpp"

#include "host/solvers/method.hpp"

namespace glmsweep::detail {
namespace {

/// Marks a resample that has lost something which the fit to all rows has.
void find_losses(const Design& design, std::span<const GridPath> grid, Index split,
                 ReplicateResult& result) {
  const Index full_fit = design.problem().partition.full_fit();
  result.flaws[kLacksClass] =
      (design.null_model(split).is_final && !design.null_model(full_fit).is_final) ||
      design.lacks_class(split);
  for (const GridPath& path : grid) {
    for (const Index j :
         path.has_unpenalised_point() ? sequence(path.terms) : path.penalty.unpenalised_terms())
      result.flaws[kLacksTerm] |=
          design.scalings()[split].sd[j] == 0 && design.scalings()[full_fit].sd[j] > 0;
  }
}

}  // namespace

Index resamples_at_once(const SearchInput& input, std::span<const GridPath> grid) {
  // A batch also solves the fit to all rows, which should be a small part of its work. But a
  // checkpoint saves whole batches, so those of a long path are smaller.
  constexpr Index kEnough = 256;
  constexpr Index kEnoughModels = 2048;
  constexpr Index kMaxBytes = Index{1} << 30;
  const Tuning& tuning = input.backend.tuning();
  const Target& target = input.target;
  const Index terms = grid.back().terms;
  const Index size = target.outputs() * (terms + kTileExtras);
  // Its weights, its statistics, its models, and an iterative solve at work.
  Index each = 6 * target.rows() + 24 * terms +
               (3 * count_points(grid) + 40 + tuning.workers) * size +
               tuning.workers * tuning.min_tile_rows * target.outputs();
  const Shape shape{target.rows(), input.fitted.entries()};
  for (const GridPath& path : grid) {
    const Method method = choose_method(target, input.options.solver, shape, path, {true, false});
    const bool has_gram = method == Method::gram ? decomposes_resamples(target, shape, path)
                                                 : path.has_unpenalised_point();
    if (has_gram) each = std::max(each, (2 + tuning.workers) * path.terms * path.terms);
  }
  return batch_size(
      std::min(tuning.batch_bytes, kMaxBytes), each,
      std::max(std::min(kEnough, kEnoughModels / count_points(grid)), tuning.full_columns));
}

std::vector<ReplicateResult> solve_resamples(const SearchInput& outer, InnerSearch& inner,
                                             std::span<GridPath> grid,
                                             std::span<const Index> replicates,
                                             const DrawRows& draw, const TakeModels& take) {
  const Target& target = outer.target;
  const Index count = std::ssize(replicates);
  std::vector<Target> resamples(count, target);
  run_jobs(outer.backend, count,
           [&](Index k) { resamples[k] = target.resampled(draw(replicates[k])); });
  const auto partition = std::make_shared<const Partition>(partition_resamples(target, resamples));
  resamples.clear();

  const ValidationPlan none = inner.without_validation(grid);
  const SearchInput input = inner.input(target, grid, none);
  input.tracker.expect_models((count + 1) * count_points(grid) * target.targets(), 0);
  Repeat repeat(input, partition, Wanted::models);
  std::vector<ReplicateResult> results(count);
  for (Index k = 0; k < count; ++k) find_losses(repeat.solver().design(), grid, k, results[k]);
  for (const auto& [first, some] : in_batches(target.targets(), repeat.solver().batch_targets())) {
    const SolvedBatch batch = repeat.solve(first, some);
    run_jobs(outer.backend, count, [&, first = first](Index k) {
      for (Index t = 0; t < std::ssize(batch.fits); ++t) {
        take(replicates[k], first + t, batch.fits[t], k, results[k].entries);
        results[k].add_certificates(batch.fits[t], k, 1, outer.options.tolerance_in_use());
      }
    });
  }
  return results;
}

}  // namespace glmsweep::detail
