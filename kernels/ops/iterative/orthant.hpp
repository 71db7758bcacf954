// OWL-QN, the orthant-wise limited-memory quasi-Newton method, for an L1 penalty with no Hessian.
// L-BFGS moves the entries that are not 0 or that violate the KKT conditions, and an entry that
// would change its sign stops at 0. History::spare holds the signs. History::work holds the inverse
// of the diagonal preconditioner, which is 0 for the entries that do not move.
#pragma once

#include "kernels/ops/iterative/class_shift.hpp"
#include "kernels/ops/iterative/line_search.hpp"

namespace glmsweep::detail {

/// Sets each active slot's next trial.
struct OrthantStep {
  Iterates iterates;
  History history;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    const Index slot = iterates.active[a];
    ModelState model = iterates.state[slot];
    if (needs_direction(iterates.report[slot].status)) set_direction(team, slot, model);
    team.for_each(iterates.size(), [&](Index e) {
      const double trial = iterates.point(e, slot) + model.step * iterates.direction(e, slot);
      iterates.trial(e, slot) = trial * history.spare(e, slot) < 0 ? 0 : trial;
    });
    if (const ModelObjective objective = iterates.objective(model); objective.outputs() > 1) {
      team.for_each(objective.width(), [&](Index j) {
        ClassEntries(objective, j).minimise_penalty(iterates.trial.column(slot));
      });
    }
    team.once([&] { iterates.state[slot] = model; });
  }

  template <class Team>
  GLMSWEEP_DEVICE void set_direction(Team& team, Index slot, ModelState& model) const {
    const ModelObjective objective = iterates.objective(model);
    const double* point = iterates.point.column(slot);
    const double* gradient = iterates.gradient.column(slot);
    double* signs = history.spare.column(slot);
    double* inverse = history.work.column(slot);
    double* direction = iterates.direction.column(slot);
    const auto slope_at = [&](Index e, Index j) {
      return objective.penalty(j).violation(point[e], gradient[e]);
    };

    for (Index k = 0; k < objective.outputs(); ++k) {
      const double curvature = objective.scalars().null_curvature * objective.share(k);
      team.for_each(objective.width(), [&](Index j) {
        const Index e = k * objective.width() + j;
        const bool is_smooth = objective.penalty(j).is_smooth();
        direction[e] = -slope_at(e, j);
        signs[e] = is_smooth ? 0 : sign_of(point[e] != 0 ? point[e] : direction[e]);
        const bool moves = objective.is_free(j) && curvature > 0 && (is_smooth || signs[e] != 0);
        inverse[e] = moves ? 1 / objective.diagonal(j, curvature) : 0;
      });
    }
    if (objective.outputs() > 1) {
      // If every class of a term would move, the entry at 0 with the least violation stays there.
      team.for_each(objective.width(), [&](Index j) {
        Index weakest = -1;
        bool all_move = !objective.penalty(j).is_smooth();
        ClassEntries(objective, j).for_each([&](Index e) {
          all_move = all_move && inverse[e] > 0;
          if (point[e] != 0) return;
          if (weakest < 0 || fabs(direction[e]) < fabs(direction[weakest])) weakest = e;
        });
        if (all_move && weakest >= 0) inverse[weakest] = 0;
      });
    }
    if (model.new_curvature > 0) keep_pair(team, history, slot, model);
    model.new_curvature = 0;
    correct(team, slot, model);

    const double slope = objective.sum(team, [&](Index e, Index j) {
      direction[e] = point[e] == 0 && direction[e] * signs[e] < 0 ? 0 : direction[e];
      return slope_at(e, j) * direction[e];
    });
    model.step = first_step(model, slope);
    if (slope < 0 && slope > -kInfinity) return;
    model.pairs = 0;
    objective.for_each(team,
                       [&](Index e, Index j) { direction[e] = -slope_at(e, j) * inverse[e]; });
  }

  /// The two-loop recursion, in place on `direction`, with the pairs cut to the entries that move.
  template <class Team>
  GLMSWEEP_DEVICE void correct(Team& team, Index slot, ModelState& model) const {
    // A pair that is left with less than this share of its curvature says little about them.
    constexpr double kMinKept = 0.1;
    const Index n = iterates.size();
    const Mat s = history.steps[slot];
    const Mat y = history.changes[slot];
    const double* inverse = history.work.column(slot);
    double* q = iterates.direction.column(slot);

    double alpha[kMaxPairs];
    double curvature[kMaxPairs];
    bool has_gain = false;
    for (int age = 0; age < model.pairs; ++age) {
      const int k = pair_of_age(model, age);
      const Triple sums = team.sum3(n, [&](Index e) {
        const double kept = inverse[e] > 0 ? s(e, k) : 0;
        return Triple{kept * q[e], kept * y(e, k), inverse[e] * square(y(e, k))};
      });
      curvature[age] = sums.second > kMinKept * history.curvatures(k, slot) ? sums.second : 0;
      if (curvature[age] == 0) continue;
      if (!has_gain) model.gain = sums.second / sums.third;
      has_gain = true;
      const double a = sums.first / sums.second;
      alpha[age] = a;
      team.for_each(n, [&](Index e) { q[e] -= inverse[e] > 0 ? a * y(e, k) : 0; });
    }
    team.for_each(n, [&](Index e) { q[e] *= model.gain * inverse[e]; });
    for (int age = model.pairs - 1; age >= 0; --age) {
      if (curvature[age] == 0) continue;
      const int k = pair_of_age(model, age);
      const double b =
          alpha[age] - team.sum(n, [&](Index e) { return y(e, k) * q[e]; }) / curvature[age];
      team.for_each(n, [&](Index e) { q[e] += inverse[e] > 0 ? b * s(e, k) : 0; });
    }
  }
};

}  // namespace glmsweep::detail
