// Proximal quasi-Newton steps, for an L1 penalty or bounds with a Hessian. A step minimises the
// penalty plus a quadratic, whose matrix is the preconditioner M with BFGS corrections:
//
//     B = M + sum over pairs of (y y' / s.y - b b'),    b = B s / sqrt(s' B s) before that pair.
//
// A pair's image is its b. Each b depends on the older pairs, so a full history is emptied.
#pragma once

#include "kernels/ops/core/active_set.hpp"
#include "kernels/ops/iterative/line_search.hpp"

namespace glmsweep::detail {

/// The quadratic of ActiveSet, for a Hessian of a model's whole vector.
struct CorrectedHessian {
  static constexpr bool kIsUnderBasis = false;

  Mat hessian;
  ModelObjective objective;
  Mat changes;
  Mat images;
  const double* curvatures;
  int pairs;

  /// The matrix already has the ridge in it.
  GLMSWEEP_DEVICE TermPenalty penalty(Index j) const {
    TermPenalty own = objective.penalty(in_block(j));
    own.ridge = 0;
    return own;
  }
  GLMSWEEP_DEVICE bool is_free(Index j) const {
    return objective.is_free(in_block(j)) &&
           (objective.outputs() == 1 || objective.share(block_of(j)) > 0);
  }
  /// A short division is much the faster, and a Hessian's order is small.
  GLMSWEEP_DEVICE Index block_of(Index e) const {
    return objective.outputs() == 1 ? 0 : static_cast<int>(e) / static_cast<int>(objective.width());
  }
  GLMSWEEP_DEVICE Index in_block(Index e) const { return e - block_of(e) * objective.width(); }
  GLMSWEEP_DEVICE double sd(Index j) const { return sqrt(hessian(j, j)); }

  template <class Team>
  GLMSWEEP_DEVICE void correct(Team& team, const double* d, double* out) const {
    for (int k = 0; k < pairs; ++k) {
      const Triple along = team.sum3(hessian.rows, [&](Index j) {
        return Triple{changes(j, k) * d[j], images(j, k) * d[j], 0};
      });
      const double weight = along.first / curvatures[k];
      team.for_each(hessian.rows, [&](Index j) {
        out[j] += weight * changes(j, k) - along.second * images(j, k);
      });
    }
  }
};

/// Sets the next trial of each slot that is at work. Each matrix M serves `group` consecutive
/// slots. These are dealt among `teams` items, and an item takes its slots in turn with one basis.
struct ProximalStep {
  static constexpr bool kIsMostlyScalar = true;

  Iterates iterates;
  History history;
  Mats matrices;
  Bases bases;
  Index group;
  Index teams = 1;

  /// The quadratic is only a model, so its minimum need not be exact.
  static constexpr double kReduction = 1e-3;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    ConjugateBasis basis(bases, item);
    const Index matrix = item / teams;
    for (Index slot = matrix * group + item % teams; slot < (matrix + 1) * group; slot += teams) {
      ModelState model = iterates.state[slot];
      if (model.proposals == model.passes) continue;
      model.proposals = model.passes;
      if (needs_direction(iterates.report[slot].status)) {
        set_direction(team, slot, matrices[matrix], basis, model);
      }
      set_trial(team, iterates, slot, model);
      team.once([&] { iterates.state[slot] = model; });
    }
    basis.store(team);
  }

  template <class Team>
  GLMSWEEP_DEVICE void set_direction(Team& team, Index slot, Mat matrix, ConjugateBasis& basis,
                                     ModelState& model) const {
    const Index n = iterates.size();
    CorrectedHessian quadratic{matrix,
                               iterates.objective(model),
                               history.changes[slot],
                               history.images[slot],
                               history.curvatures.column(slot),
                               model.pairs};
    if (model.new_curvature > 0) complete_pair(team, slot, quadratic, model);
    // After a step that had to be cut short, the corrections are not to be trusted.
    if (model.step < kMinTrustedStep || model.pairs == kMaxPairs) model.pairs = 0;
    model.new_curvature = 0;

    const double* point = iterates.point.column(slot);
    const double* gradient = iterates.gradient.column(slot);
    double* landing = iterates.direction.column(slot);
    double* model_gradient = history.work.column(slot);
    ActiveSet solver(quadratic, basis, landing, model_gradient);
    // If rounding has spoilt the corrections or the basis, the second try has neither.
    for (int tries = 0; tries < 2; ++tries) {
      quadratic.pairs = model.next_pair = model.pairs;
      team.for_each(n, [&](Index j) {
        landing[j] = point[j];
        model_gradient[j] = gradient[j];
      });
      solver.match_support(team);
      const Index repeats =
          solver.solve(team, kReduction * solver.largest_violation(team), basis.entries());
      const double slope = team.sum(n, [&](Index j) {
        const double lasso = quadratic.penalty(j).nonsmooth_change(point[j], landing[j]);
        landing[j] -= point[j];
        return gradient[j] * landing[j] + lasso;
      });
      model.step = first_step(model, slope);
      if (!(slope <= 0) || repeats >= n) basis.clear(team);
      if (slope <= 0 || tries == 1) {
        return judge_decrease(team, iterates, slot, -slope * separation_caution(iterates, model),
                              model);
      }
      model.pairs = 0;
    }
  }

  static constexpr double kMinTrustedStep = 0.05;

  template <class Team>
  GLMSWEEP_DEVICE void complete_pair(Team& team, Index slot, const CorrectedHessian& quadratic,
                                     ModelState& model) const {
    const Index n = iterates.size();
    const double* s = history.steps[slot].column(model.next_pair);
    double* b = history.images[slot].column(model.next_pair);
    const auto column = [&](Index j) { return Column{quadratic.hessian.column(j), n}; };
    team.combine(n, column, s, b, n);
    quadratic.correct(team, s, b);
    const double energy = team.sum(n, [&](Index j) { return s[j] * b[j]; });
    if (!(energy > 0)) return;
    team.for_each(n, [&](Index j) { b[j] /= sqrt(energy); });
    keep_pair(team, history, slot, model);
  }
};

}  // namespace glmsweep::detail
