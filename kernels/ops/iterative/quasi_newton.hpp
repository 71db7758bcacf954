// L-BFGS with a preconditioner M, for a smooth objective. Each pair of corrections also stores
// M^-1 y as its image, and History::spare holds M^-1 gradient. With those, the two-loop recursion
// needs only one solve with M an iteration, which is done in place on History::work.
#pragma once

#include "kernels/ops/iterative/class_shift.hpp"
#include "kernels/ops/iterative/line_search.hpp"

namespace glmsweep::detail {

/// All classes share one Cholesky factor, which has their mean curvature. Scaling a class's block
/// before and after the solve gives it a curvature in proportion to its share of the rows. An item
/// is an active slot.
struct BalanceClasses {
  Iterates iterates;
  Mat work;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    const Index slot = iterates.active[a];
    const ModelObjective objective = iterates.objective(iterates.state[slot]);
    const double curvature = objective.scalars().null_curvature;
    double* vector = work.column(slot);
    team.for_each(objective.entries(), [&](Index j, Index k) {
      const double own = curvature * objective.share(k);
      const double ratio = objective.diagonal(j, curvature) / objective.diagonal(j, own);
      const Index e = objective.place(j, k);
      vector[e] = objective.is_free(j) && own > 0 ? vector[e] * sqrt(ratio) : 0;
    });
  }
};

/// ProposeStep's caution when M is not the model's whole Hessian.
inline constexpr double kShortSightedCaution = 30;

/// Sets each active slot's next trial.
struct ProposeStep {
  static constexpr bool kSpansBlocks = true;

  Iterates iterates;
  History history;
  /// Take M to be diagonal in standardised coordinates, and solve with it here.
  bool diagonal;
  /// How many times the predicted decrease the true one may be.
  double caution = 1;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    const Index slot = iterates.active[a];
    ModelState model = iterates.state[slot];
    if (needs_direction(iterates.report[slot].status)) set_direction(team, slot, model);
    team.for_each(iterates.size(), [&](Index e) { history.work(e, slot) = 0; });
    set_trial(team, iterates, slot, model);
    centre_classes(team, iterates.objective(model), iterates.trial.column(slot));
    team.once([&] { iterates.state[slot] = model; });
  }

  /// The optimum sums to 0 over the classes, and no step could undo a drift from that.
  template <class Team>
  GLMSWEEP_DEVICE static void centre_classes(Team& team, const ModelObjective& objective,
                                             double* vector) {
    if (objective.outputs() == 1) return;
    team.for_each(objective.width(), [&](Index j) {
      if (objective.is_free(j)) ClassEntries(objective, j).centre(vector);
    });
  }

  template <class Team>
  GLMSWEEP_DEVICE void set_direction(Team& team, Index slot, ModelState& model) const {
    const Index n = iterates.size();
    const ModelObjective objective = iterates.objective(model);
    const double* gradient = iterates.gradient.column(slot);
    double* solved = history.spare.column(slot);
    double* work = history.work.column(slot);
    double* direction = iterates.direction.column(slot);

    if (diagonal) {
      const auto curvature = [&](Index k) {
        return objective.scalars().null_curvature * objective.share(k);
      };
      objective.proximal_step(team, curvature, iterates.point.column(slot), gradient, work);
    }
    team.for_each(objective.entries(), [&](Index j, Index k) {
      const Index e = objective.place(j, k);
      const bool is_present = objective.share(k) > 0;
      work[e] = is_present && objective.is_free(j) ? work[e] : 0;
    });
    centre_classes(team, objective, work);
    if (model.new_curvature > 0) complete_pair(team, slot, model);
    team.for_each(n, [&](Index e) {
      solved[e] = work[e];
      direction[e] = gradient[e];
    });
    correct(team, slot, model);

    const auto follow = [&](const double* descent) {
      return team.sum(n, [&](Index e) {
        direction[e] = -descent[e];
        return gradient[e] * direction[e];
      });
    };
    double slope = follow(work);
    if (!(slope < 0 && slope > -kInfinity)) {
      model.pairs = 0;
      model.gain = 1;
      slope = follow(solved);
    }
    model.step = first_step(model, slope);
    judge_decrease(team, iterates, slot, estimate_decrease(model, slope), model);
  }

  /// With a diagonal M, only the corrections know of flat directions, and they may have missed
  /// some. So there must be a few, and they may undercut the bound of the pass only so far.
  GLMSWEEP_DEVICE double estimate_decrease(const ModelState& model, double slope) const {
    constexpr int kMinPairs = 4;
    constexpr double kMaxUndercut = 1000;
    if (!diagonal) return -slope * caution * separation_caution(iterates, model);
    if (model.pairs < kMinPairs) return kInfinity;
    return greater(-slope * caution, model.at.unsettled * model.at.scale / kMaxUndercut);
  }

  template <class Team>
  GLMSWEEP_DEVICE void complete_pair(Team& team, Index slot, ModelState& model) const {
    const double* y = history.changes[slot].column(model.next_pair);
    double* solved_y = history.images[slot].column(model.next_pair);
    const double energy = team.sum(iterates.size(), [&](Index e) {
      solved_y[e] = history.work(e, slot) - history.spare(e, slot);
      return y[e] * solved_y[e];
    });
    if (energy > 0) {
      model.gain = model.new_curvature / energy;
      keep_pair(team, history, slot, model);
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

    double alpha[kMaxPairs];
    for (int age = 0; age < model.pairs; ++age) {
      const int k = pair_of_age(model, age);
      const double a =
          team.sum(n, [&](Index e) { return s(e, k) * q[e]; }) / history.curvatures(k, slot);
      alpha[age] = a;
      team.for_each(n, [&](Index e) {
        q[e] -= a * y(e, k);
        r[e] -= a * history.images[slot](e, k);
      });
    }
    team.for_each(n, [&](Index e) { r[e] *= model.gain; });
    for (int age = model.pairs - 1; age >= 0; --age) {
      const int k = pair_of_age(model, age);
      const double b = alpha[age] - team.sum(n, [&](Index e) { return y(e, k) * r[e]; }) /
                                        history.curvatures(k, slot);
      team.for_each(n, [&](Index e) { r[e] += b * s(e, k); });
    }
  }
};

}  // namespace glmsweep::detail
