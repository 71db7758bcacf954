#include "host/solvers/newton.hpp"

#include <algorithm>
#include <numeric>

#include "host/plan/memory.hpp"

namespace glmsweep::detail {
namespace {

void renew(Objective& objective, const Descent& descent, std::span<const Job> jobs,
           std::span<const Index> slots, Mats hessians) {
  const Problem& problem = objective.problem();
  std::vector<Index> split_of;
  for (const Index slot : slots) split_of.push_back(jobs[slot].split);
  problem.tally.end_phase("passes");
  measure_hessians(objective, descent.points(), slots, split_of, hessians);
  problem.backend.synchronize();
  problem.tally.end_phase("hessians");
}

}  // namespace

Preconditioner own_preconditioner(const Objective& objective, std::span<const Job> jobs,
                                  Mats hessians) {
  std::vector<FactorRecipe> recipes;
  for (Index k = 0; k < std::ssize(jobs); ++k) {
    recipes.push_back(
        {.hessian = k, .other_hessian = k, .split = jobs[k].split, .lambda = jobs[k].lambda});
  }
  return {objective, hessians, std::move(recipes)};
}

void measure_own_hessians(Objective& objective, const Descent& descent, std::span<const Job> jobs,
                          Mats hessians) {
  std::vector<Index> slots(jobs.size());
  std::iota(slots.begin(), slots.end(), 0);
  renew(objective, descent, jobs, slots, hessians);
}

void run_newton(Objective& objective, Descent& descent, std::span<const Job> jobs, Mats hessians,
                Index most_passes) {
  // A Hessian costs terms / 4 passes, so small ones are renewed at every step.
  const Index interval = std::clamp<Index>(objective.terms() / 12, 1, 6);
  Preconditioner preconditioner = own_preconditioner(objective, jobs, hessians);
  std::vector<Index> due(jobs.size(), 1 + interval);
  for (Index pass = 1; pass <= most_passes && !descent.is_finished(); ++pass) {
    descent.pass();
    std::vector<Index> slots = descent.moved();
    std::erase_if(slots, [&](Index slot) { return pass < due[slot]; });
    if (!slots.empty()) {
      for (const Index slot : slots) due[slot] = pass + interval;
      renew(objective, descent, jobs, slots, hessians);
      preconditioner.invalidate();
      descent.forget(slots);
    }
    descent.step(&preconditioner);
  }
}

std::vector<ModelState> solve_by_newton(Objective& objective, const Store& store,
                                        std::span<const Job> jobs, double tolerance,
                                        Index most_passes) {
  const Index size = objective.size();
  const Matrices hessians(objective.problem().backend, size, size, std::ssize(jobs));
  Descent descent(objective, store, jobs, Descent::Steps::quasi_newton, tolerance);
  measure_own_hessians(objective, descent, jobs, hessians.all());
  run_newton(objective, descent, jobs, hessians.all(), most_passes);
  return descent.finish();
}

Index newton_batch_size(const Objective& objective, Index jobs) {
  return batch_size(objective.problem().backend.tuning().batch_bytes,
                    Descent::footprint(objective) + 2 * objective.size() * objective.size(), jobs);
}

}  // namespace glmsweep::detail
