// Preconditioned gradient steps with limited-memory BFGS corrections and a backtracking line
// search. An iteration is: pass, JudgeStep, solve with the preconditioner M, ProposeStep.
#pragma once

#include "kernels/ops/descent.hpp"

namespace glmsweep::detail {

inline constexpr int kMostPairs = 8;

/// For each slot, the last steps s, their changes of gradient y, and M^-1 y. Keeping the third
/// lets one solve an iteration serve both the two-loop recursion and its scaling.
struct History {
  Mats steps;
  Mats changes;
  Mats solved_changes;
  /// s . y, a column for each slot.
  Mat curvatures;
  /// M^-1 gradient at the current point.
  Mat solved;
  /// The gradients that await the solve, which works in place. 0 for every other slot.
  Mat work;
};

/// Accepts or shortens each active slot's step, and decides whether the model is finished.
struct JudgeStep {
  Iterates iterates;
  History history;

  /// Passes with no improvement after which rounding, not the method, is taken to be the limit.
  static constexpr int kMostIdle = 50;
  /// The most that the last step may gain, in tolerances.
  static constexpr double kLastFall = 10;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    const Index slot = iterates.active[a];
    const Index n = iterates.size();
    const ModelState old = iterates.state[slot];
    double* gradient = iterates.pass.column(a);
    const ModelObjective objective(iterates.frames, old);
    ModelState model = objective.measure(team, old, iterates.trial.column(slot), gradient);

    const bool first = old.passes == 0;
    const double slope =
        first ? 0 : team.sum(n, [&](Index j) { return gradient[j] * iterates.direction(j, slot); });
    // Along a flat valley the gradient is small long before the objective stops falling.
    const double fall = (old.objective - model.objective) / square(objective.scalars().target_unit);
    const bool converged = model.kkt <= iterates.tolerance &&
                           (first || fall <= kLastFall * iterates.tolerance) &&
                           objective.fits_typical_rows(team, gradient, iterates.tolerance);
    const bool accepted = first || converged || descends(old, model.objective, slope);
    if (accepted) {
      if (!first) remember(team, slot, gradient, model);
      team.for_each(n, [&](Index j) {
        iterates.point(j, slot) = iterates.trial(j, slot);
        iterates.gradient(j, slot) = gradient[j];
        history.work(j, slot) = gradient[j];
      });
    } else {
      // The root of the secant through the two slopes; a tenth if they are not finite.
      const double fraction = old.slope / (old.slope - slope);
      model = old;
      model.step *= fraction > 0.1 ? lesser(fraction, 0.5) : 0.1;
    }

    const bool improved =
        model.kkt < 0.9 * old.best_kkt || model.objective < old.objective * (1 - 1e-13);
    model.idle = improved ? 0 : old.idle + 1;
    model.best_kkt = lesser(old.best_kkt, model.kkt);
    ++model.passes;
    team.once([&] {
      iterates.state[slot] = model;
      iterates.status[slot] = converged                 ? Status::converged
                              : model.idle >= kMostIdle ? Status::stalled
                              : accepted                ? Status::moved
                                                        : Status::backtracking;
    });
  }

  /// Armijo's condition. Near the optimum rounding hides the decrease, and then the slopes decide:
  /// for a quadratic, slope <= -(1 - 2c) old.slope is the same condition.
  GLMSWEEP_DEVICE static bool descends(const ModelState& old, double objective, double slope) {
    constexpr double kArmijo = 1e-4;
    return objective <= old.objective + kArmijo * old.step * old.slope ||
           (objective <= old.objective * (1 + 1e-10) && slope <= -(1 - 2 * kArmijo) * old.slope);
  }

  template <class Team>
  GLMSWEEP_DEVICE void remember(Team& team, Index slot, const double* gradient,
                                ModelState& model) const {
    double* s = history.steps[slot].column(model.next_pair);
    double* y = history.changes[slot].column(model.next_pair);
    model.pairs = lesser(model.pairs, kMostPairs - 1);
    model.new_curvature = team.sum(iterates.size(), [&](Index j) {
      s[j] = iterates.trial(j, slot) - iterates.point(j, slot);
      y[j] = gradient[j] - iterates.gradient(j, slot);
      return s[j] * y[j];
    });
  }
};

/// Drops the corrections of slots whose preconditioner has changed. Item k is slot slots[k].
struct ForgetSteps {
  ModelState* state;
  const Index* slots;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index k) const {
    team.once([&] {
      ModelState& model = state[slots[k]];
      model.pairs = 0;
      model.new_curvature = 0;
      model.gain = 1;
    });
  }
};

/// Sets each active slot's next trial.
struct ProposeStep {
  Iterates iterates;
  History history;
  /// Take M to be diagonal in standardised coordinates, and solve with it here.
  bool diagonal;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    const Index slot = iterates.active[a];
    const Status status = iterates.status[slot];
    ModelState model = iterates.state[slot];
    if (status == Status::moved || status == Status::converged) set_direction(team, slot, model);
    team.for_each(iterates.size(), [&](Index j) {
      history.work(j, slot) = 0;
      iterates.trial(j, slot) = iterates.point(j, slot) + model.step * iterates.direction(j, slot);
    });
    team.once([&] { iterates.state[slot] = model; });
  }

  template <class Team>
  GLMSWEEP_DEVICE void set_direction(Team& team, Index slot, ModelState& model) const {
    const Index n = iterates.size();
    const ModelObjective objective(iterates.frames, model);
    const double* gradient = iterates.gradient.column(slot);
    double* solved = history.solved.column(slot);
    double* work = history.work.column(slot);
    double* direction = iterates.direction.column(slot);

    if (diagonal) objective.precondition(team, objective.scalars().null_curvature, gradient, work);
    team.for_each(n, [&](Index j) { work[j] = objective.is_free(j) ? work[j] : 0; });
    if (model.new_curvature > 0) complete_pair(team, slot, model);
    team.for_each(n, [&](Index j) {
      solved[j] = work[j];
      direction[j] = gradient[j];
    });
    correct(team, slot, model);

    const auto follow = [&](const double* descent) {
      return team.sum(n, [&](Index j) {
        direction[j] = -descent[j];
        return gradient[j] * direction[j];
      });
    };
    model.step = 1;
    model.slope = follow(work);
    if (model.slope < 0 && model.slope > -kInfinity) return;
    model.pairs = 0;
    model.gain = 1;
    model.slope = follow(solved);
  }

  template <class Team>
  GLMSWEEP_DEVICE void complete_pair(Team& team, Index slot, ModelState& model) const {
    const double* y = history.changes[slot].column(model.next_pair);
    double* solved_y = history.solved_changes[slot].column(model.next_pair);
    const double energy = team.sum(iterates.size(), [&](Index j) {
      solved_y[j] = history.work(j, slot) - history.solved(j, slot);
      return y[j] * solved_y[j];
    });
    if (energy > 0) {
      team.once([&] { history.curvatures(model.next_pair, slot) = model.new_curvature; });
      model.gain = model.new_curvature / energy;
      model.next_pair = (model.next_pair + 1) % kMostPairs;
      ++model.pairs;
    }
    model.new_curvature = 0;
  }

  /// The two-loop recursion. On entry `direction` holds q = gradient and `work` holds M^-1 q;
  /// on return `work` holds the corrected inverse Hessian times the gradient.
  template <class Team>
  GLMSWEEP_DEVICE void correct(Team& team, Index slot, const ModelState& model) const {
    const Index n = iterates.size();
    const Mat s = history.steps[slot];
    const Mat y = history.changes[slot];
    double* q = iterates.direction.column(slot);
    double* r = history.work.column(slot);
    const auto pair = [&](int age) {
      return (model.next_pair + kMostPairs - 1 - age) % kMostPairs;
    };

    double alpha[kMostPairs];
    for (int age = 0; age < model.pairs; ++age) {
      const int k = pair(age);
      const double a =
          team.sum(n, [&](Index j) { return s(j, k) * q[j]; }) / history.curvatures(k, slot);
      alpha[age] = a;
      team.for_each(n, [&](Index j) {
        q[j] -= a * y(j, k);
        r[j] -= a * history.solved_changes[slot](j, k);
      });
    }
    team.for_each(n, [&](Index j) { r[j] *= model.gain; });
    for (int age = model.pairs - 1; age >= 0; --age) {
      const int k = pair(age);
      const double b = alpha[age] - team.sum(n, [&](Index j) { return y(j, k) * r[j]; }) /
                                        history.curvatures(k, slot);
      team.for_each(n, [&](Index j) { r[j] += b * s(j, k); });
    }
  }
};

}  // namespace glmsweep::detail
