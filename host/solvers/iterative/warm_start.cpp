#include "host/solvers/iterative/warm_start.hpp"

#include <algorithm>
#include <limits>

#include "host/solvers/iterative/newton.hpp"

namespace glmsweep::detail {
namespace {

void measure_batch(Objective& objective, std::span<const ModelId> models, Fits& fits,
                   KktRatios& largest) {
  Backend& backend = objective.problem().backend;
  const Index count = std::ssize(models);
  std::vector<Job> jobs;
  for (const ModelId& id : models)
    jobs.push_back({0, id.split, objective.path().lambdas[id.point], {}});
  const Matrices points(backend, objective.size(), count, objective.read(fits, models));
  const Index terms = objective.path().penalty.selects_terms() ? objective.terms() : 0;
  const Matrices kkt_ratios(backend, terms, count);
  GradientPass pass(objective, count);
  const std::vector<Measure> found =
      measure_jobs(pass, points.view(), jobs, terms == 0 ? Mat{} : kkt_ratios.view());
  for (Index k = 0; k < count; ++k) {
    Fit& fit = fits.fit(objective.path(), models[k]);
    const bool was_settled = fit.is_settled;
    record(objective, models[k].split, found[k], fit);
    fit.is_settled |= was_settled;
  }
  const std::vector<double> all = kkt_ratios.download();
  run_jobs(backend, std::ssize(largest), [&](Index split) {
    for (Index k = 0; k < count; ++k) {
      if (models[k].split != split) continue;
      std::vector<double>& own = largest[split];
      own.resize(terms);
      for (Index j = 0; j < terms; ++j) own[j] = std::max(own[j], all[k * terms + j]);
    }
  });
  objective.problem().tracker.finish_models(0);
}

void solve_batch(Objective& objective, std::span<const ModelId> models, double tolerance,
                 Fits& fits) {
  Store store(objective, std::ssize(models));
  store.upload_guesses(objective.read(fits, models));
  std::vector<Job> jobs;
  for (Index k = 0; k < std::ssize(models); ++k) {
    const ModelId id = models[k];
    jobs.push_back({k, id.split, objective.path().lambdas[id.point], store.from_guess(k)});
  }
  for (const ModelState& state : solve_patiently(objective, store, jobs, nullptr, tolerance,
                                                 objective.problem().options.max_iterations)) {
    record(objective, state.replicate, state.at, fits.fit(objective.path(), models[state.column]));
  }
  const std::vector<double> vectors = store.download_certified();
  for (Index k = 0; k < std::ssize(models); ++k) {
    objective.write(&vectors[k * objective.size()], models[k], fits);
  }
}

auto model_batches(const Objective& objective, std::span<const ModelId> models,
                   Index doubles_each) {
  return in_batches(models, objective.problem().backend.tuning().batch_bytes,
                    doubles_each + 2 * objective.size());
}

}  // namespace

std::vector<ModelId> all_models(const Problem& problem, Index first_point, Index points) {
  std::vector<ModelId> models;
  for (Index point = first_point; point < first_point + points; ++point) {
    for (Index split = 0; split < problem.splits(); ++split) models.push_back({split, point});
  }
  return models;
}

KktRatios measure_on_rows(Objective& objective, std::span<const ModelId> models, Fits& fits) {
  KktRatios kkt_ratios(objective.problem().splits());
  for (const auto some : model_batches(objective, models, GradientPass::footprint(objective))) {
    measure_batch(objective, some, fits, kkt_ratios);
  }
  return kkt_ratios;
}

void solve_from_warm_starts(Objective& objective, std::span<const ModelId> models, double tolerance,
                            Fits& fits) {
  for (const auto some : model_batches(objective, models, Descent::footprint(objective))) {
    solve_batch(objective, some, tolerance, fits);
  }
}

void finish_on_rows(Objective& objective, std::span<const ModelId> models, Fits& fits) {
  const double tolerance = objective.problem().tolerance();
  measure_on_rows(objective, models, fits);
  std::vector<ModelId> unfinished(models.begin(), models.end());
  std::erase_if(unfinished,
                [&](ModelId id) { return fits.fit(objective.path(), id).is_solved(tolerance); });
  if (!unfinished.empty())
    objective.problem().tracker.use_method(step_method(objective).name_without_hessians);
  solve_from_warm_starts(objective, unfinished, tolerance, fits);
}

void certify_on_rows(const Design& design, const GridPath& path, std::span<const ModelId> models,
                     Fits& fits) {
  if (models.empty()) return;
  Objective objective(design, path, Reads::few);
  for (const ModelId id : models) fits.fit(path, id).is_settled = false;
  finish_on_rows(objective, models, fits);
}

double float32_allowance(const Scaling& scaling, double target_sd, std::span<const double> beta) {
  // For the intercept, the target and the loss's own arithmetic.
  constexpr double kOtherRoundings = 8;
  double norm = 0;
  for (Index j = 0; j + 1 < std::ssize(beta); ++j) norm += std::abs(beta[1 + j]) * scaling.sd[j];
  return std::numeric_limits<float>::epsilon() * (kOtherRoundings + norm / target_sd);
}

}  // namespace glmsweep::detail
