// Damped Newton's method: the step is -H^-1 g with a line search, and H is the model's own Hessian,
// renewed every few steps. It solves the coarse points, and any model that cheaper steps do not.
#pragma once

#include "host/solvers/iterative/descent.hpp"

namespace glmsweep::detail {

/// Sets hessians[k] to job k's at its current point.
void measure_own_hessians(Objective& objective, const Descent& descent, std::span<const Job> jobs,
                          Mats hessians);

/// Runs `descent`, a quasi-Newton descent of `jobs`, starting with hessians[k] for job k.
void run_newton(Objective& objective, Descent& descent, std::span<const Job> jobs, Mats hessians,
                Index max_passes);

/// Solves `jobs` with Hessians of their own from the start, and writes them to the store.
std::vector<ModelState> solve_by_newton(Objective& objective, const Store& store,
                                        std::span<const Job> jobs, double tolerance,
                                        Index max_passes);

/// Solves `jobs` by the steps that the options ask for, with `shared` or else with no Hessian. A
/// model that has not converged when it has spent the cost of its own Hessian goes on by Newton's
/// method. The models go to the store, and the returned states are in no order.
std::vector<ModelState> solve_patiently(Objective& objective, const Store& store,
                                        std::span<const Job> jobs, StepRule* shared,
                                        double tolerance, Index max_passes);

/// A rule with each job's own Hessian, split and lambda.
std::unique_ptr<StepRule> own_step_rule(const Objective& objective, std::span<const Job> jobs,
                                        Mats hessians);

/// The most memory from which a batch of items of this many doubles gains. Small items may fill a
/// cache, and of large ones a few for each worker are enough.
inline Index useful_bytes(const Problem& problem, Index doubles) {
  constexpr Index kItemsAWorker = 8;
  const Tuning& tuning = problem.backend.tuning();
  return std::max(tuning.cache_bytes / 2,
                  kItemsAWorker * tuning.workers * doubles * Index{sizeof(double)});
}

/// Cuts `jobs` into batches that have room for their own Hessians.
std::vector<std::span<const Job>> newton_batches(const Objective& objective,
                                                 std::span<const Job> jobs);

}  // namespace glmsweep::detail
