// The inner steps of newton_cg.hpp for an L1 penalty or bounds. The entries that are not at a kink,
// or that violate the KKT conditions, move, and one that would pass a kink stops there. A step is
// WeighResiduals, the preconditioner, TurnCg, a product with H, and AdvanceCg.
#pragma once

#include "kernels/ops/iterative/newton_cg.hpp"

namespace glmsweep::detail {

/// Writes the preconditioner's input, in units of the largest violation. An item is an output of a
/// slot that is going.
struct WeighResiduals {
  static constexpr bool kSpansBlocks = true;

  CgSolves all;
  CgResiduals residuals;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index outputs = all.iterates.scalings.shares.rows;
    const CgSolve solve(all, item / outputs);
    const ModelObjective& objective = solve.objective;
    const Index first = item % outputs * objective.width();
    const double per_unit = 1 / solve.cg.largest;
    float* weights = residuals.weights.column(item);
    float* in = residuals.in.column(item);
    if (residuals.unexplained == nullptr) {
      return team.for_each(objective.width(), [&](Index j) {
        weights[j] = objective.is_free(j) ? 1 : 0;
        in[j] = static_cast<float>(solve.v[first + j] * per_unit);
      });
    }
    const double* unexplained = residuals.unexplained;
    team.for_each(objective.width(), [&](Index j) {
      const Index e = first + j;
      const double of_loss = solve.curvature(e);
      const bool is_free = objective.is_free(j);
      const bool is_leaving = solve.is_leaving(e, j, of_loss);
      const bool may_move = !objective.penalty(j).is_at_kink(solve.x[e]) | (solve.v[e] != 0);
      const bool moves = is_free & (of_loss > 0) & !is_leaving & may_move;
      const double spread = solve.roots[e] * objective.sd(j);
      const double over_spread =
          spread / (unexplained[j] * spread * spread + objective.penalty(j).ridge);
      weights[j] = static_cast<float>(moves ? over_spread * spread : 0);
      in[j] = static_cast<float>(moves ? over_spread * solve.v[e] * per_unit : 0);
    });
  }
};

/// Sets the next inner step s, conjugate to the last, and writes s over its length to `directions`,
/// which has a column for each output. An item is a slot that is going.
struct TurnCg {
  static constexpr bool kSpansBlocks = true;

  CgSolves all;
  CgResiduals residuals;
  Mat32 directions;

  /// The conjugate direction must keep this share of the preconditioned one's slope.
  static constexpr double kMinSlope = 0.3;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    CgSolve solve(all, a);
    const ModelObjective& objective = solve.objective;
    CgState& cg = solve.cg;
    double* z = all.solved.column(solve.slot);
    double* s = all.step.column(solve.slot);
    const double* y = all.image.column(solve.slot);
    const double* v = solve.v;
    read_solved(team, solve, a, z, s);
    solve.centre_classes(team, z);

    const double carried = conjugate(team, solve, z, s, y);
    const double gain = cg.gain;
    project(team, solve, s, [&](Index e, Index, double) { return gain * (carried * s[e] - z[e]); });
    if (!(cg.slope < 0 && cg.length < kInfinity)) {
      // A diagonal step descends however it is cut short.
      project(team, solve, s, [&](Index e, Index j, double of_loss) {
        const double change = -v[e] / objective.diagonal(j, of_loss);
        return objective.is_free(j) ? change : 0;
      });
    }
    write_direction(team, solve, s,
                    directions.columns(a * objective.outputs(), objective.outputs()));
    team.once([&] { all.state[solve.slot] = cg; });
  }

  /// The multiple of the last step s, whose image is y, that is added to -z. Hestenes and Stiefel's
  /// formula does not need the last line search to have been exact.
  template <class Team>
  GLMSWEEP_DEVICE static double conjugate(Team& team, const CgSolve& solve, const double* z,
                                          const double* s, const double* y) {
    const Triple along =
        team.sum3(solve.objective.width() * solve.objective.outputs(), [=, v = solve.v](Index e) {
          return Triple{z[e] * v[e], z[e] * y[e], s[e] * v[e]};
        });
    const double share = solve.cg.bend > 0 ? along.second / solve.cg.bend : 0;
    return share * along.third < (1 - kMinSlope) * along.first ? share : 0;
  }

  template <class Team>
  GLMSWEEP_DEVICE static void write_direction(Team& team, const CgSolve& solve, const double* s,
                                              Mat32 out) {
    const double per_length = solve.cg.length > 0 ? 1 / solve.cg.length : 0;
    team.for_each(solve.objective.entries(),
                  [=, width = solve.objective.width()](Index j, Index k) {
                    out(j, k) = static_cast<float>(s[k * width + j] * per_length);
                  });
  }

  /// Sets z = M^-1 v, and clears the entries of the last step that have stopped or are leaving.
  template <class Team>
  GLMSWEEP_DEVICE void read_solved(Team& team, const CgSolve& solve, Index a, double* z,
                                   double* s) const {
    const ModelObjective& objective = solve.objective;
    const double unit = solve.cg.largest;
    const Index first = a * objective.outputs();
    const Mat32 weights = residuals.weights.columns(first, objective.outputs());
    const Mat32 in = residuals.in.columns(first, objective.outputs());
    const Mat32 out = residuals.out.columns(first, objective.outputs());
    if (residuals.unexplained == nullptr) {
      return team.for_each(objective.present(), [&](Index j, Index k) {
        z[objective.place(j, k)] = unit * weights(j, k) * out(j, k);
      });
    }
    team.for_each(objective.present(), [&](Index j, Index k) {
      const Index e = objective.place(j, k);
      const double of_loss = solve.curvature(e);
      const bool is_alone = weights(j, k) == 0;
      const double of_entry = is_alone ? solve.v[e] : unit * (in(j, k) - weights(j, k) * out(j, k));
      const double ratio =
          of_entry / (is_alone ? objective.diagonal(j, of_loss) : solve.roots[e] * objective.sd(j));
      z[e] = objective.is_free(j) ? ratio : 0;
      s[e] = (is_alone | objective.penalty(j).is_at_kink(solve.x[e])) ? 0 : s[e];
    });
  }

  /// s = change(e, j, curvature), cut short where an entry would pass a kink. An entry at 0 keeps
  /// to the side that its violation points to. Sets `slope` and `length`.
  template <class Team, class Change>
  GLMSWEEP_DEVICE static void project(Team& team, CgSolve& solve, double* s, Change change) {
    const auto cut_short = [&](Index e, Index j, double of_loss) {
      const double x = solve.x[e];
      const double v = solve.v[e];
      const double whole = change(e, j, of_loss);
      const Interval piece = solve.objective.penalty(j).piece(x != 0 ? x : -v);
      const double cut = Interval{piece.low - x, piece.high - x}.clamp(whole);
      s[e] = solve.objective.is_free(j) ? cut : 0;
      return Triple{v * s[e], square(s[e]), 0};
    };
    const Triple total = team.sum3(solve.objective.present(), solve.at_entry(cut_short));
    solve.cg.slope = total.first;
    solve.cg.length = sqrt(total.second);
  }
};

/// Goes to the lowest point along s, and decides whether the solve is done. An item is a slot that
/// is going, and a column of `products`, which holds the loss's Hessian times its direction.
struct AdvanceCg {
  static constexpr bool kSpansBlocks = true;

  CgSolves all;
  Mat products;

  /// A step that takes entries to their kinks is taken whole if its lowest point lies beyond this
  /// share of it.
  static constexpr double kNearlyWhole = 0.6;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    CgSolve solve(all, a);
    const ModelObjective& objective = solve.objective;
    CgState& cg = solve.cg;
    const double* s = all.step.column(solve.slot);
    double* y = all.image.column(solve.slot);
    read_image(team, solve, products.column(a), s, y);
    cg.bend = team.sum(all.iterates.size(), [&](Index e) { return s[e] * y[e]; });

    // The inverse of the length at which an entry reaches a kink.
    const auto nearness = [&](Index j, Index k) {
      const Index e = objective.place(j, k);
      const double inverse = s[e] / (objective.penalty(j).next_kink(solve.x[e], s[e]) - solve.x[e]);
      return s[e] == 0 ? 0 : inverse;
    };
    const double nearest = team.max(objective.present(), nearness);
    const double lowest = cg.bend > 0 ? -cg.slope / cg.bend : kInfinity;
    const bool is_blocked = nearest * lowest >= (nearest >= 1 ? kNearlyWhole : 1);
    const double length = is_blocked ? 1 / nearest : lowest;
    const bool moves = cg.slope < 0 && length < kInfinity && fabs(cg.bend) < kInfinity;
    if (moves) {
      const double stopping = is_blocked ? nearest : kInfinity;
      team.for_each(objective.present(), [&](Index j, Index k) {
        const Index e = objective.place(j, k);
        const double moved = solve.x[e] + length * s[e];
        const double kink = objective.penalty(j).next_kink(solve.x[e], s[e]);
        const bool has_crossed = (moved - kink) * s[e] > 0;
        solve.x[e] = (has_crossed | (nearness(j, k) >= stopping)) ? kink : moved;
        solve.g[e] += length * y[e];
      });
      const double before = cg.energy;
      solve.measure(team);
      CgProgress::take_fall(-length * (cg.slope + length * cg.bend / 2), before, cg);
      CgProgress::take_length(lowest, cg);
    }
    CgProgress::judge(team, all, solve, moves);
  }

  /// y = H s, with the ridge.
  template <class Team>
  GLMSWEEP_DEVICE static void read_image(Team& team, const CgSolve& solve, const double* product,
                                         const double* s, double* y) {
    const ModelObjective& objective = solve.objective;
    team.for_each(objective.present(), [&, scale = solve.cg.length](Index j, Index k) {
      const Index e = objective.place(j, k);
      const double whole = scale * product[e] + objective.penalty(j).ridge * s[e];
      y[e] = objective.is_free(j) ? whole : 0;
    });
    solve.centre_classes(team, y);
  }
};

}  // namespace glmsweep::detail
