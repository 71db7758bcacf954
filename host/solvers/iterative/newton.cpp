#include "host/solvers/iterative/newton.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace glmsweep::detail {
namespace {

void renew(Objective& objective, const Descent& descent, std::span<const Job> jobs,
           std::span<const Index> slots, Mats hessians, Hessian kind) {
  const Problem& problem = objective.problem();
  std::vector<Index> replicate_of;
  for (const Index slot : slots) replicate_of.push_back(jobs[slot].replicate);
  const PhaseScope phase(problem.tracker, "hessians");
  measure_hessians(objective, descent.points(), slots, replicate_of, hessians, kind);
  problem.backend.synchronize();
}

/// The number of cheap steps that cost about as much as forming and factorising a model's own
/// Hessian.
Index patience(const Objective& objective, Steps steps, bool has_shared) {
  constexpr Index kMinPatience = 16;
  constexpr Index kMaxPatience = 500;
  const Index order = own_hessian_order(objective);
  const Index rows = objective.depth();
  if (order == 0 || steps == Steps::accelerated) return std::numeric_limits<Index>::max();
  const Index passes = std::min(order / 4 + order * order / (12 * rows), kMaxPatience);
  // Newton-CG knows more of the curvature than a Hessian that the classes share.
  if (steps == Steps::newton_cg)
    return order < objective.size() ? kMaxPatience : std::max(passes, kMinPatience);
  if (!has_shared) return std::max<Index>(passes, 1);
  return std::min(std::max(passes, kMinPatience),
                  step_method(objective).max_shared_passes(rows, order));
}

}  // namespace

std::unique_ptr<StepRule> own_step_rule(const Objective& objective, std::span<const Job> jobs,
                                        Mats hessians) {
  std::vector<FactorRecipe> recipes;
  for (Index k = 0; k < std::ssize(jobs); ++k) {
    recipes.push_back({.hessian = k,
                       .other_hessian = k,
                       .replicate = jobs[k].replicate,
                       .lambda = jobs[k].lambda});
  }
  return step_method(objective).make(objective, hessians, std::move(recipes));
}

void measure_own_hessians(Objective& objective, const Descent& descent, std::span<const Job> jobs,
                          Mats hessians) {
  renew(objective, descent, jobs, sequence(std::ssize(jobs)), hessians, Hessian::rough);
}

void run_newton(Objective& objective, Descent& descent, std::span<const Job> jobs, Mats hessians,
                Index max_passes) {
  // A Hessian costs order / 4 passes, so small ones are renewed at every step.
  const Index order = hessians.first.rows;
  const Index interval = std::clamp<Index>((order - 1) / 12, 1, 6);
  constexpr Index kPassesWithBound = 12;
  const auto rule = own_step_rule(objective, jobs, hessians);
  std::vector<Index> due(jobs.size(), 1 + interval);
  for (Index pass = 1; pass <= max_passes && !descent.is_finished(); ++pass) {
    descent.pass();
    std::vector<Index> slots = descent.moved();
    std::erase_if(slots, [&](Index slot) { return pass < due[slot]; });
    if (!slots.empty()) {
      // A renewal drops the BFGS corrections. A Hessian that classes share depends on those, and
      // so does Cox's bound. They are renewed ever more rarely.
      const bool is_bound = objective.couples_rows() && pass < kPassesWithBound;
      const bool is_rough = order < objective.size() || is_bound;
      for (const Index slot : slots) due[slot] = is_rough ? 3 * pass : pass + interval;
      renew(objective, descent, jobs, slots, hessians, is_bound ? Hessian::rough : Hessian::exact);
      rule->invalidate();
      descent.forget(slots);
    }
    descent.step(*rule);
  }
}

std::vector<ModelState> solve_by_newton(Objective& objective, const Store& store,
                                        std::span<const Job> jobs, double tolerance,
                                        Index max_passes) {
  const Index size = own_hessian_order(objective);
  const Matrices hessians(objective.problem().backend, size, size, std::ssize(jobs));
  Descent descent(objective, store, jobs, Steps::quasi_newton, tolerance);
  measure_own_hessians(objective, descent, jobs, hessians.all());
  run_newton(objective, descent, jobs, hessians.all(), max_passes);
  return descent.finish();
}

std::vector<ModelState> solve_patiently(Objective& objective, const Store& store,
                                        std::span<const Job> jobs, StepRule* shared,
                                        double tolerance, Index max_passes) {
  // A model that stalls this far from its optimum had a wild start, where its Hessian vanished.
  constexpr double kMinLost = 1e-4;
  std::vector<ModelState> finished;
  std::vector<Job> left;
  Index first_passes = 0;
  {
    const auto own =
        shared == nullptr ? step_method(objective).make_without_hessians(objective, jobs) : nullptr;
    StepRule& rule = shared != nullptr ? *shared : *own;
    const bool is_accelerated =
        Descent::steps_of(objective.problem().options) == Steps::accelerated;
    const Steps steps = is_accelerated ? Steps::accelerated : rule.steps();
    first_passes = std::min(patience(objective, steps, shared != nullptr), max_passes);
    Descent descent(objective, store, jobs, steps, tolerance);
    descent.run(rule, first_passes);
    const std::vector<ModelState> states = descent.finish();
    for (Index slot = 0; slot < std::ssize(states); ++slot) {
      const ModelState& state = states[slot];
      if (descent.has_converged(slot) || first_passes == max_passes) {
        finished.push_back(state);
      } else {
        left.push_back(
            {state.column, state.replicate, state.lambda, store.from_certified(state.column)});
      }
    }
  }
  const Index passes_left = max_passes - first_passes;
  for (const bool is_last_try : {false, true}) {
    const std::vector<Job> all = std::exchange(left, {});
    for (const auto some : newton_batches(objective, all)) {
      objective.problem().tracker.use_method("newton");
      for (const ModelState& state :
           solve_by_newton(objective, store, some, tolerance, passes_left)) {
        const bool is_lost =
            state.at.kkt > std::max(kMinLost, tolerance) && state.passes < passes_left;
        if (is_lost && !is_last_try) {
          left.push_back({state.column, state.replicate, state.lambda, {}});
        } else {
          finished.push_back(state);
        }
      }
    }
  }
  return finished;
}

std::vector<std::span<const Job>> newton_batches(const Objective& objective,
                                                 std::span<const Job> jobs) {
  const Index order = own_hessian_order(objective);
  const Problem& problem = objective.problem();
  const Index each =
      Descent::footprint(objective) + order * order + step_method(objective).footprint(order);
  return in_batches(
      jobs, std::min(problem.backend.tuning().batch_bytes, useful_bytes(problem, each)), each);
}

}  // namespace glmsweep::detail
