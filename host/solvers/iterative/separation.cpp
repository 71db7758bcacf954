#include "host/solvers/iterative/separation.hpp"

#include <algorithm>

#include "host/solvers/iterative/newton.hpp"
#include "host/solvers/iterative/warm_start.hpp"

namespace glmsweep::detail {
namespace {

constexpr Index kMaxExaminingPasses = 300;

/// The maxima of SeparationEvidence for each job, given a column for each of `points` and `steps`.
std::vector<double> gather_evidence(Objective& objective, Mat points, Mat steps,
                                    std::span<const Job> jobs) {
  Backend& backend = objective.problem().backend;
  const Index count = std::ssize(jobs);
  const Index columns = count * objective.outputs();
  const Index workers = objective.workers();
  const Index block_rows = objective.block_rows(2 * columns);
  const Index chunks = ceil_div(block_rows, objective.chunk_rows());
  std::vector<Index> replicate_of;
  for (const Job& job : jobs) replicate_of.push_back(job.replicate);
  const Buffer<Index> splits(backend, replicate_of);
  const Matrices z(backend, block_rows, columns, workers);
  const Matrices moves(backend, block_rows, columns, workers);
  Matrices parts(backend, kEvidenceEntries, count, workers * chunks);
  parts.zero();

  const auto blocks_of = [&](Mat vectors) {
    return Mat{vectors.data, objective.width(), columns, objective.width()};
  };
  objective.predict<double>(
      blocks_of(points), splits.data(), z.all(),
      [&](RowBlock block, const Predictions<double>& predictions) {
        const Mat own = moves[block.worker].top(block.rows);
        objective.matrix().multiply(block, blocks_of(steps).top(objective.terms()), own);
        backend.launch(
            SeparationEvidence{predictions, objective.scalings().shares, own, blocks_of(steps),
                               parts.all().slice(block.worker * chunks, chunks),
                               objective.problem().traits().has_classes()},
            predictions.items(), predictions.chunk_width());
      });
  objective.problem().tracker.count_passes(count);

  std::vector<double> evidence(kEvidenceEntries * count);
  const std::vector<double> all = parts.download();
  for (size_t k = 0; k < all.size(); ++k) {
    evidence[k % evidence.size()] = std::max(evidence[k % evidence.size()], all[k]);
  }
  objective.problem().collective.max(evidence);
  return evidence;
}

std::vector<Job> continued(const Store& store, std::span<const Job> jobs) {
  std::vector<Job> there(jobs.begin(), jobs.end());
  for (Job& job : there) job.start = store.from_certified(job.column);
  return there;
}

/// From an exact Newton step near the optimum.
std::vector<double> examine_one_output(Objective& objective, const Store& store,
                                       std::span<const Job> jobs) {
  // Close enough that a regular model's step is tiny, yet far above the damping of the Hessian,
  // which would hide the steps along a separating direction.
  constexpr double kNearOptimum = 1e-8;
  solve_by_newton(objective, store, jobs, kNearOptimum, kMaxExaminingPasses);
  const std::vector<Job> there = continued(store, jobs);
  Descent descent(objective, store, there, Steps::quasi_newton, 0);
  const Matrices hessians(objective.problem().backend, objective.width(), objective.width(),
                          std::ssize(jobs));
  measure_own_hessians(objective, descent, there, hessians.all());
  descent.run(*own_step_rule(objective, there, hessians.all()), 1);
  return gather_evidence(objective, descent.points(), descent.directions(), there);
}

/// The exact Hessian may be too large here, so the step is that from a loose solve to a tight one.
/// A separated margin grows by about the log of the ratio of their tolerances.
std::vector<double> examine_softmax(Objective& objective, const Store& store,
                                    std::span<const Job> jobs) {
  constexpr double kLoose = 1e-8;
  constexpr double kTight = 1e-12;
  const Index size = objective.size();
  std::vector<Job> afresh(jobs.begin(), jobs.end());
  for (Job& job : afresh) job.start = {};
  solve_by_newton(objective, store, afresh, kLoose, kMaxExaminingPasses);
  const std::vector<ModelState> loose =
      solve_by_newton(objective, store, continued(store, jobs), kLoose, 1);
  const std::vector<double> before = store.download_certified();
  solve_by_newton(objective, store, continued(store, jobs), kTight, kMaxExaminingPasses);
  const std::vector<double> after = store.download_certified();

  std::vector<double> points;
  std::vector<double> steps;
  for (const ModelState& state : loose) {
    // A model that is still on its way moves for other reasons.
    const bool was_near = state.at.kkt <= 100 * kLoose;
    for (Index e = state.column * size; e < (state.column + 1) * size; ++e) {
      points.push_back(before[e]);
      steps.push_back(was_near ? after[e] - before[e] : 0);
    }
  }
  Backend& backend = objective.problem().backend;
  return gather_evidence(objective, Matrices(backend, size, std::ssize(jobs), points).view(),
                         Matrices(backend, size, std::ssize(jobs), steps).view(), jobs);
}

std::vector<double> examine(Objective& objective, const Store& store, std::span<const Job> jobs) {
  if (own_hessian_order(objective) == 0) {
    const Descent still(objective, store, jobs, Steps::accelerated, 0);
    return gather_evidence(objective, still.points(), still.directions(), jobs);
  }
  return objective.outputs() == 1 ? examine_one_output(objective, store, jobs)
                                  : examine_softmax(objective, store, jobs);
}

}  // namespace

void find_separation(Objective& objective, Fits& fits) {
  // A separated model's escape is at least 1, and a regular one's is near 0.
  constexpr double kMinEscape = 0.5;
  const Problem& problem = objective.problem();
  const Index point = objective.path().points - 1;
  Store store(objective, problem.splits());
  std::vector<Job> all;
  for (Index split = 0; split < problem.splits(); ++split) {
    const bool has_one_class = objective.scaling(split).is_target_constant();
    if (objective.design().null_model(split).is_final || (has_one_class && objective.outputs() > 1))
      continue;
    all.push_back({split, split, 0, store.from_guess(split)});
  }
  store.upload_guesses(objective.read(fits, all_models(problem, point, 1)));

  for (const auto jobs : newton_batches(objective, all)) {
    const std::vector<double> evidence = examine(objective, store, jobs);
    for (Index k = 0; k < std::ssize(jobs); ++k) {
      const double* own = &evidence[k * kEvidenceEntries];
      // Bounds may stop a model that has every row on its own side.
      const bool is_proved = own[kMisclassified] == 0 && !objective.path().penalty.has_bounds();
      fits.fit(objective.path(), {jobs[k].replicate, point}).is_separated =
          is_proved || own[kEscape] >= kMinEscape;
    }
  }
}

}  // namespace glmsweep::detail
