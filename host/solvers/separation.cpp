#include "host/solvers/separation.hpp"

#include <algorithm>

#include "host/solvers/newton.hpp"

namespace glmsweep::detail {
namespace {

/// The maxima of SeparationEvidence for each of the descent's slots.
std::vector<double> gather_evidence(Objective& objective, const Descent& descent,
                                    std::span<const Job> jobs) {
  Backend& backend = objective.problem().backend;
  const Index count = std::ssize(jobs);
  const Index lanes = backend.tuning().lanes;
  const Index tile_rows = objective.tile_rows(2 * count);
  const Index chunks = ceil_div(tile_rows, backend.tuning().chunk_rows);
  std::vector<Index> split_of;
  for (const Job& job : jobs) split_of.push_back(job.split);
  const Buffer<Index> splits(backend, split_of);
  const Matrices z(backend, tile_rows, count, lanes);
  const Matrices moves(backend, tile_rows, count, lanes);
  Matrices parts(backend, kEvidenceEntries, count, lanes * chunks);
  parts.zero();

  const Mat steps = descent.directions();
  objective.predict(descent.points(), splits.data(), z.all(),
                    [&](const Tile& tile, const Predictions& predictions, int lane) {
                      const Mat own = moves[lane].top(tile.values.cols);
                      backend.multiply(Op::transposed, {tile.values.top(objective.terms())},
                                       Op::plain, {steps.top(objective.terms())}, 0, {own});
                      backend.launch(SeparationEvidence{predictions, own, steps,
                                                        parts.all().slice(lane * chunks, chunks)},
                                     predictions.items(), predictions.chunk_width());
                    });
  objective.problem().tally.count_passes(count);

  std::vector<double> evidence(kEvidenceEntries * count);
  const std::vector<double> all = parts.download();
  for (size_t k = 0; k < all.size(); ++k) {
    evidence[k % evidence.size()] = std::max(evidence[k % evidence.size()], all[k]);
  }
  objective.problem().collective.max(evidence);
  return evidence;
}

/// The evidence at each job's start or, with Hessians, from an exact Newton step near its optimum.
std::vector<double> examine(Objective& objective, const Store& store, std::span<const Job> jobs,
                            bool with_hessians) {
  // Close enough that a regular model's step is tiny, yet far above the damping of the Hessian,
  // which would hide the steps along a separating direction.
  constexpr double kNearOptimum = 1e-8;
  constexpr Index kMostPasses = 200;
  if (with_hessians) solve_by_newton(objective, store, jobs, kNearOptimum, kMostPasses);

  std::vector<Job> there(jobs.begin(), jobs.end());
  if (with_hessians) {
    for (Job& job : there) job.start = store.from_certified(job.column);
  }
  Descent descent(objective, store, there, Descent::Steps::quasi_newton, 0);
  if (with_hessians) {
    const Matrices hessians(objective.problem().backend, objective.size(), objective.size(),
                            std::ssize(jobs));
    measure_own_hessians(objective, descent, there, hessians.all());
    Preconditioner exact = own_preconditioner(objective, there, hessians.all());
    descent.run(&exact, 1);
  }
  return gather_evidence(objective, descent, there);
}

}  // namespace

void find_separation(Objective& objective, const GridPath& path, bool with_hessians, Fits& fits) {
  // A separated model's escape is at least 1, and a regular one's is near 0.
  constexpr double kLeastEscape = 0.5;
  const Problem& problem = objective.problem();
  const Index point = path.points - 1;
  Store store(objective, problem.splits());
  std::vector<double> vectors(problem.splits() * objective.size());
  std::vector<Job> all;
  for (Index split = 0; split < problem.splits(); ++split) {
    objective.from_data_units(fits.beta(path, {split, point}), &vectors[split * objective.size()]);
    if (objective.scaling(split).is_target_constant() && problem.options.intercept) continue;
    all.push_back({split, split, 0, store.from_guess(split)});
  }
  store.upload_guesses(vectors);

  const Index most = newton_batch_size(objective, std::ssize(all));
  for (Index first = 0; first < std::ssize(all); first += most) {
    const auto jobs = std::span(all).subspan(first, std::min(most, std::ssize(all) - first));
    const std::vector<double> evidence = examine(objective, store, jobs, with_hessians);
    for (Index k = 0; k < std::ssize(jobs); ++k) {
      const double* own = &evidence[k * kEvidenceEntries];
      fits.fit(path, {jobs[k].split, point}).is_separated =
          own[kMisclassified] == 0 || own[kEscape] >= kLeastEscape;
    }
  }
}

}  // namespace glmsweep::detail
