// What the quasi-Newton methods share: a backtracking line search, and the memory of its steps.
// An iteration is a pass, JudgeStep, and the step of a method: ProposeStep, ProximalStep or
// Newton-CG.
#pragma once

#include "kernels/ops/iterative/descent.hpp"

namespace glmsweep::detail {

inline constexpr int kMaxPairs = 8;

/// For each slot, the last steps s and their changes of gradient y. Newton-CG has just `work` and
/// `spare`.
struct History {
  Mats steps;
  Mats changes;
  /// A third vector for each pair, which the method defines.
  Mats images;
  /// s . y, a column for each slot.
  Mat curvatures;
  /// Each slot that has just moved has its gradient in `work`, and every other slot has 0.
  Mat work;
  /// The method's own.
  Mat spare;
};

/// Where the pair is that came `age` before the newest.
GLMSWEEP_DEVICE inline int pair_of_age(const ModelState& model, int age) {
  return (model.next_pair + kMaxPairs - 1 - age) % kMaxPairs;
}

/// Keeps the pair that JudgeStep has just written.
template <class Team>
GLMSWEEP_DEVICE void keep_pair(Team& team, const History& history, Index slot, ModelState& model) {
  team.once([&] { history.curvatures(model.next_pair, slot) = model.new_curvature; });
  model.next_pair = (model.next_pair + 1) % kMaxPairs;
  ++model.pairs;
}

GLMSWEEP_DEVICE inline bool needs_direction(Status status) {
  return status != Status::backtracking && status != Status::stalled;
}

/// The first step to try along a direction of this slope. No objective falls below 0, so a step
/// that promises far more than that comes from a Hessian that has vanished, as on separated
/// classes.
GLMSWEEP_DEVICE inline double first_step(const ModelState& model, double slope) {
  const double max_fall = 4 * model.at.objective;
  return max_fall > 0 && -slope > max_fall && slope > -kInfinity ? max_fall / -slope : 1;
}

/// trial = point + step * direction, within the bounds and the model's radius.
///
/// Under exp(z), Newton's step for a rare term can be wildly long while the others' are right.
/// Shortening the whole step would hold all of them back, so each entry is cut on its own.
template <class Team>
GLMSWEEP_DEVICE void set_trial(Team& team, const Iterates& iterates, Index slot,
                               const ModelState& model) {
  const ModelObjective objective = iterates.objective(model);
  objective.for_each(team, [&objective, step = model.step, trial = iterates.trial.column(slot),
                            point = iterates.point.column(slot),
                            direction = iterates.direction.column(slot)](Index e, Index j) {
    const double landed = objective.penalty(j).land(point[e], step * direction[e]);
    trial[e] = objective.is_free(j) ? landed : point[e];
  });
  if (iterates.scalings.reach == nullptr) return;
  team.for_each(iterates.size(), [&](Index j) {
    const double most = model.radius / iterates.scalings.reach[j];
    const double from = iterates.point(j, slot);
    iterates.trial(j, slot) = Interval{from - most, from + most}.clamp(iterates.trial(j, slot));
  });
}

/// The factor by which the true remaining decrease may exceed the one that a Hessian predicts. As
/// classes come to be separated, a few rows carry all of the curvature, and a Hessian that was
/// formed with the held-out rows or at another point overrates it.
GLMSWEEP_DEVICE inline double separation_caution(const Iterates& iterates,
                                                 const ModelState& model) {
  const ReplicateScalars& replicate = iterates.scalings.scalars[model.replicate];
  const double left = model.at.train_loss / replicate.weight / replicate.null_loss;
  return replicate.has_classes ? 1 / lesser(greater(3 * left, 0.01), 1.0) : 1;
}

/// For a method whose next step would lower the objective by about `decrease`.
template <class Team>
GLMSWEEP_DEVICE void judge_decrease(Team& team, const Iterates& iterates, Index slot,
                                    double decrease, ModelState& model) {
  if (iterates.report[slot].status != Status::certified) return;
  const double predicted = greater(decrease / model.at.scale, model.at.min_unsettled);
  if (decrease >= 0) model.at.unsettled = lesser(model.at.unsettled, predicted);
  const bool is_settled = has_settled(model.at.unsettled, iterates.tolerance);
  team.once([&] { iterates.report[slot].status = is_settled ? Status::converged : Status::moved; });
}

/// Accepts or shortens each active slot's step, and decides whether the model is finished.
struct JudgeStep {
  static constexpr bool kSpansBlocks = true;

  Iterates iterates;
  History history;

  /// After this many passes with no improvement, rounding is taken to prevent any more.
  static constexpr int kMaxIdle = 50;
  /// A model is not certified if its last step lowered the objective by more tolerances than this.
  static constexpr double kLastFall = 10;
  /// The least certificate that a float32 pass can tell from 0.
  static constexpr double kMinResolved = 3e-7;
  static constexpr double kFarOut = 1000;
  static constexpr double kWild = 10;
  static constexpr double kRadiusGrowth = 1.5;
  /// A slope below kFaint * noise^2 * objective could come from the intercept's rounding alone.
  static constexpr double kFaint = 1e-8;

  /// The change of the objective over the step that the gradient at either end predicts.
  struct Slopes {
    double before;
    double after;
  };

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    const Index slot = iterates.active[a];
    const ModelState old = iterates.state[slot];
    const double* trial = iterates.trial.column(slot);
    double* gradient = iterates.pass.column(a);
    const ModelObjective objective = iterates.objective(old);
    ModelState model = old;
    model.at = objective.measure(team, trial, gradient);
    model.at.is_provisional = a < iterates.float32_items && !iterates.is_all_float32();

    if (old.passes == 0 && is_wild(objective.scalars(), model.at))
      return start_again(team, a, objective, old);

    const bool first = old.step == 0 || old.passes == 0;
    const Slopes slopes = first ? Slopes{} : measure_slopes(team, objective, slot, gradient);
    // Along a flat valley the gradient is small long before the objective stops falling.
    const double fall = (old.at.objective - model.at.objective) /
                        (square(objective.scalars().target_sd) * objective.scalars().steepness);
    const bool certified = !model.at.is_provisional && model.at.kkt <= iterates.tolerance &&
                           (first || fall <= kLastFall * iterates.tolerance) &&
                           objective.fits_typical_rows(team, trial, gradient, iterates.tolerance);
    const bool converged = certified && has_settled(model.at.unsettled, iterates.tolerance);
    // A step from such a start would follow float32's rounding, and could move a term off 0.
    const bool awaits_float64 = first && model.at.is_provisional && model.at.kkt <= kMinResolved;
    // Under a huge penalty a step is so short that only the certificate can see it.
    const bool is_faint =
        fabs(slopes.before) <= kFaint * square(iterates.noise()) * old.at.objective;
    const bool accepted =
        first || converged ||
        (is_faint ? model.at.kkt < old.at.kkt : descends(old.at, model.at.objective, slopes));
    const bool was_cut = !first && is_cut(team, slot, old);
    if (accepted) {
      model.radius *= was_cut ? kRadiusGrowth : 1;
      if (!first && !is_faint && history.steps.first.data != nullptr)
        remember(team, slot, gradient, model);
      team.for_each(iterates.size(), [&](Index e) {
        iterates.point(e, slot) = trial[e];
        iterates.gradient(e, slot) = gradient[e];
        history.work(e, slot) = awaits_float64 ? 0 : gradient[e];
      });
    } else if (old.at.is_provisional && !model.at.is_provisional) {
      // The float32 gradient may be to blame, so the point is measured again.
      model = old;
      model.step = 0;
      model.pairs = 0;
      model.next_pair = 0;
      model.best_kkt = kInfinity;
    } else if (was_cut && (old.step < 1 || !(slopes.before < 0))) {
      // Terms that are nearly collinear need long steps, which the cut has put out of balance.
      model = old;
      model.radius = kInfinity;
    } else {
      // The root of the secant through the two slopes; a tenth if they are not finite.
      const double fraction = slopes.before / (slopes.before - slopes.after);
      // Far out a logistic loss is linear, and the secant would only halve the step.
      const bool is_far_out = model.at.objective > kFarOut * old.at.objective;
      model = old;
      model.step *= is_far_out ? 0.03 : fraction > 0.1 ? lesser(fraction, 0.5) : 0.1;
    }

    const bool improved = model.at.kkt < 0.9 * old.best_kkt ||
                          model.at.objective < old.at.objective * (1 - 1e-3 * iterates.noise());
    model.idle = improved ? 0 : old.idle + 1;
    model.best_kkt = lesser(model.best_kkt, model.at.kkt);
    ++model.passes;
    team.once([&] {
      iterates.state[slot] = model;
      iterates.report[slot] = {converged                     ? Status::converged
                               : model.idle >= kMaxIdle      ? Status::stalled
                               : !accepted || awaits_float64 ? Status::backtracking
                               : certified                   ? Status::certified
                                                             : Status::moved,
                               a < iterates.float32_items && stays_in_float32(old, model)};
    });
  }

  /// Whether the radius has cut some entry's step short.
  template <class Team>
  GLMSWEEP_DEVICE bool is_cut(Team& team, Index slot, const ModelState& model) const {
    const double* reach = iterates.scalings.reach;
    return reach != nullptr &&
           model.radius < team.max(
                              iterates.size(),
                              [&](Index j) {
                                return fabs(model.step * iterates.direction(j, slot)) * reach[j];
                              });
  }

  /// Whether a warm start is far worse than none.
  GLMSWEEP_DEVICE static bool is_wild(const ReplicateScalars& replicate, const Measure& at) {
    return replicate.is_exponential && at.kkt > 0 &&
           !(at.train_loss <= kWild * replicate.weight * replicate.null_loss);
  }

  /// Makes the null model the next trial, which counts as a start since its step is 0.
  template <class Team>
  GLMSWEEP_DEVICE void start_again(Team& team, Index a, const ModelObjective& objective,
                                   ModelState model) const {
    const Index slot = iterates.active[a];
    objective.for_each(team, [&](Index e, Index j) {
      iterates.point(e, slot) = iterates.trial(e, slot) = objective.null_entry(e, j);
    });
    model.passes = 1;
    team.once([&] {
      iterates.state[slot] = model;
      iterates.report[slot] = {Status::backtracking, a < iterates.float32_items};
    });
  }

  /// Follows the rule of Float32Passes. `gain` is the factor by which the next pass is expected to
  /// shrink the certificate.
  GLMSWEEP_DEVICE bool stays_in_float32(const ModelState& old, const ModelState& model) const {
    constexpr double kFirstGain = 0.03;
    constexpr int kMaxFloat32Idle = 2;
    if (iterates.is_all_float32()) return true;
    const double gain = iterates.float32_passes == Float32Passes::until_met ? 1
                        : old.passes == 0                                   ? kFirstGain
                                          : lesser(model.at.kkt / old.at.kkt, 1.0);
    const ReplicateScalars& replicate = iterates.scalings.scalars[model.replicate];
    const double resolved =
        kMinResolved * greater(replicate.null_curvature / replicate.steepness, 1.0);
    return model.idle <= kMaxFloat32Idle &&
           gain * model.at.kkt > greater(iterates.tolerance, resolved);
  }

  template <class Team>
  GLMSWEEP_DEVICE Slopes measure_slopes(Team& team, const ModelObjective& objective, Index slot,
                                        const double* new_gradient) const {
    const double* point = iterates.point.column(slot);
    const double* trial = iterates.trial.column(slot);
    const auto predict = [&](const double* gradient) {
      return objective.linear_change(team, gradient, point, [=](Index e) { return trial[e]; });
    };
    return {predict(iterates.gradient.column(slot)), predict(new_gradient)};
  }

  /// Armijo's condition. Near the optimum rounding hides the decrease, and then the slopes decide:
  /// for a quadratic, after <= -(1 - 2c) before is the same condition.
  GLMSWEEP_DEVICE bool descends(const Measure& old, double objective, Slopes slopes) const {
    constexpr double kArmijo = 1e-4;
    const double noise = old.is_provisional ? kFloat32Noise : iterates.noise();
    return slopes.before < 0 && (objective <= old.objective + kArmijo * slopes.before ||
                                 (objective <= old.objective * (1 + noise) &&
                                  slopes.after <= -(1 - 2 * kArmijo) * slopes.before));
  }

  template <class Team>
  GLMSWEEP_DEVICE void remember(Team& team, Index slot, const double* gradient,
                                ModelState& model) const {
    double* s = history.steps[slot].column(model.next_pair);
    double* y = history.changes[slot].column(model.next_pair);
    model.pairs = lesser(model.pairs, kMaxPairs - 1);
    model.new_curvature = team.sum(iterates.size(), [&](Index e) {
      s[e] = iterates.trial(e, slot) - iterates.point(e, slot);
      y[e] = gradient[e] - iterates.gradient(e, slot);
      return s[e] * y[e];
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
      model.next_pair = 0;
      model.new_curvature = 0;
      model.gain = 1;
    });
  }
};

}  // namespace glmsweep::detail
