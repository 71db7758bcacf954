// The inner steps of newton_cg.hpp for the group lasso. A step is WeighGroups, the preconditioner,
// TurnGroupCg, a product with H, and AdvanceGroupCg.
//
// Away from 0 a group's penalty is smooth, so such groups take nonlinear conjugate-gradient steps.
// With n = |w x|, the penalty's Hessian is
//
//     diag(c) - r r',   c = lambda w^2 / n,   r = w^2 x sqrt(lambda / n^3).
//
// The preconditioner takes c as more ridge. With D its diagonal part, it makes up for r r' by
// adding D^-1 r r' D^-1 / (1 - r' D^-1 r), as Sherman and Morrison's formula would if there were
// only D.
//
// A group that is at 0, or that a proximal step would take there, takes that step alone.
#pragma once

#include "kernels/ops/iterative/projected_cg.hpp"

namespace glmsweep::detail {

/// A group along the step s: its squared norm at x + t s is xx + 2 t xs + t^2 ss.
struct GroupLine {
  double xx;
  double xs;
  double ss;
  bool is_alone;
  /// Whether s = -x.
  bool ends_at_zero;

  /// The norm's change up to t, and its first two derivatives as t is approached from below.
  GLMSWEEP_DEVICE Triple at(double t) const {
    if (xx == 0 || ends_at_zero) {
      const double slope = xx == 0 ? sqrt(ss) : -sqrt(xx);
      return {t * slope, slope, 0};
    }
    const double rise = t * (2 * xs + t * ss);
    const double norm = sqrt(greater(xx + rise, 1e-16 * xx));
    const double slope = (xs + t * ss) / norm;
    return {rise / (norm + sqrt(xx)), slope, greater(ss - slope * slope, 0.0) / norm};
  }
};

struct GroupCg {
  CgSolves all;
  CgResiduals residuals;
  /// A row for each group of a model, and a column for each slot.
  Matrix<GroupLine> lines;

  /// D without c.
  GLMSWEEP_DEVICE double own_curvature(const CgSolve& solve, Index e, Index j) const {
    return residuals.unexplained[j] * square(solve.roots[e] * solve.objective.sd(j)) +
           solve.objective.penalty(j).ridge;
  }
  /// Item a's columns of a matrix of CgResiduals, at entry e of a model's vector.
  GLMSWEEP_DEVICE static float& entry(Mat32 of, const CgSolve& solve, Index a, Index e, Index j) {
    const Index outputs = solve.objective.outputs();
    return of(j, a * outputs + (outputs == 1 ? 0 : e / solve.objective.width()));
  }
};

/// As WeighResiduals. An item is a slot that is going.
struct WeighGroups {
  static constexpr bool kSpansBlocks = true;

  GroupCg of;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    const CgSolve solve(of.all, a);
    const ModelObjective& objective = solve.objective;
    const double per_unit = 1 / solve.cg.largest;
    team.for_each(objective.entries(), [&](Index j, Index k) {
      of.residuals.weights(j, a * objective.outputs() + k) = 0;
      of.residuals.in(j, a * objective.outputs() + k) = 0;
    });
    objective.for_each_group(team, [&](const Group& group, Index g) {
      const double norm = group.norm(solve.x);
      const auto at_zero = [&](Index e, Index j) {
        return solve.g[e] - objective.diagonal(j, solve.curvature(e)) * solve.x[e];
      };
      const bool is_alone = !group.is_smooth() && (norm == 0 || group.kkt_ratio(at_zero) <= 1);
      of.lines(g, solve.slot) = {norm * norm, 0, 0, is_alone, is_alone && norm > 0};
      if (is_alone) return;
      const double pull = norm > 0 ? group.lambda() / norm : 0;
      group.for_each([&](Index e, Index j) {
        const double spread = solve.roots[e] * objective.sd(j);
        const double over_spread =
            spread / (of.own_curvature(solve, e, j) + pull * group.squared_weight(j));
        GroupCg::entry(of.residuals.weights, solve, a, e, j) =
            static_cast<float>(over_spread * spread);
        GroupCg::entry(of.residuals.in, solve, a, e, j) =
            static_cast<float>(over_spread * solve.v[e] * per_unit);
      });
    });
  }
};

/// As TurnCg.
struct TurnGroupCg {
  static constexpr bool kSpansBlocks = true;

  GroupCg of;
  Mat32 directions;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    CgSolve solve(of.all, a);
    const ModelObjective& objective = solve.objective;
    double* z = of.all.solved.column(solve.slot);
    double* s = of.all.step.column(solve.slot);
    GroupLine* lines = of.lines.column(solve.slot);
    objective.for_each_group(team, [&](const Group& group, Index g) {
      if (lines[g].is_alone) return group.for_each([&](Index e, Index) { z[e] = s[e] = 0; });
      read_solved(solve, a, group, sqrt(lines[g].xx), z);
    });
    solve.centre_classes(team, z);
    const double carried = TurnCg::conjugate(team, solve, z, s, of.all.image.column(solve.slot));
    set_step(team, solve, s, [&](const Group& group, const GroupLine& line) {
      if (line.is_alone) return step_alone(solve, group, s, line.ends_at_zero ? 1 : solve.cg.gain);
      const double outwards = group.sum([&](Index e, Index j) {
        s[e] = solve.cg.gain * (carried * s[e] - z[e]);
        return group.squared_weight(j) * solve.x[e] * (solve.x[e] + s[e]);
      });
      // A group that would pass 0 stops there.
      if (outwards < 0 && !group.is_smooth())
        group.for_each([&](Index e, Index) { s[e] = -solve.x[e]; });
    });
    if (!(solve.cg.slope < 0 && solve.cg.length < kInfinity))
      set_step(team, solve, s,
               [&](const Group& group, const GroupLine&) { step_alone(solve, group, s, 1); });
    TurnCg::write_direction(team, solve, s,
                            directions.columns(a * objective.outputs(), objective.outputs()));
    team.once([&] { of.all.state[solve.slot] = solve.cg; });
  }

  /// z = M^-1 v on one group.
  GLMSWEEP_DEVICE void read_solved(const CgSolve& solve, Index a, const Group& group, double norm,
                                   double* z) const {
    const double pull = norm > 0 ? group.lambda() / norm : 0;
    // Up to a factor, which cancels: D^-1 r, its product with v, and 1 - r' D^-1 r.
    const auto radial = [&](Index e, Index j) {
      const double c = pull * group.squared_weight(j);
      return c * solve.x[e] / (of.own_curvature(solve, e, j) + c);
    };
    double along = 0;
    double left = 0;
    group.for_each([&](Index e, Index j) {
      const auto read = [&](Mat32 matrix) { return GroupCg::entry(matrix, solve, a, e, j); };
      z[e] = solve.cg.largest *
             (read(of.residuals.in) - read(of.residuals.weights) * read(of.residuals.out)) /
             (solve.roots[e] * solve.objective.sd(j));
      along += radial(e, j) * solve.v[e];
      left += radial(e, j) * of.own_curvature(solve, e, j) * solve.x[e];
    });
    if (left > 0) group.for_each([&](Index e, Index j) { z[e] += radial(e, j) * (along / left); });
  }

  GLMSWEEP_DEVICE static void step_alone(const CgSolve& solve, const Group& group, double* s,
                                         double gain) {
    group.proximal_step(
        solve.x, [&](Index e, Index) { return solve.g[e]; },
        [&](Index e, Index j) { return solve.objective.diagonal(j, solve.curvature(e)); },
        [&](Index e, Index, double step) { s[e] = gain * step; });
  }

  /// Has write(group, line) set each group's part of s. Then sets the lines, `slope` and `length`.
  template <class Team, class Write>
  GLMSWEEP_DEVICE void set_step(Team& team, CgSolve& solve, const double* s, Write write) const {
    const GroupedModel model = solve.objective.grouped();
    const Triple total = team.sum3(model.size(), [&](Index g) {
      const Group group(model, g);
      GroupLine line = of.lines(g, solve.slot);
      write(group, line);
      line = {line.xx, 0, 0, line.is_alone, line.xx > 0 && !group.is_smooth()};
      Triple own{0, 0, 0};
      group.for_each([&](Index e, Index j) {
        line.xs += group.squared_weight(j) * solve.x[e] * s[e];
        line.ss += group.squared_weight(j) * s[e] * s[e];
        line.ends_at_zero = line.ends_at_zero && s[e] == -solve.x[e];
        own.first += solve.g[e] * s[e];
        own.second += s[e] * s[e];
      });
      own.first += model.lambda * line.at(0).second;
      of.lines(g, solve.slot) = line;
      return own;
    });
    solve.cg.slope = total.first;
    solve.cg.length = sqrt(total.second);
  }
};

/// As AdvanceCg.
struct AdvanceGroupCg {
  static constexpr bool kSpansBlocks = true;

  GroupCg of;
  Mat products;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    CgSolve solve(of.all, a);
    CgState& cg = solve.cg;
    const Index size = of.all.iterates.size();
    const double* s = of.all.step.column(solve.slot);
    double* y = of.all.image.column(solve.slot);
    const GroupLine* lines = of.lines.column(solve.slot);
    const GroupedModel model = solve.objective.grouped();
    AdvanceCg::read_image(team, solve, products.column(a), s, y);
    const Triple smooth = team.sum3(size, [&](Index e) {
      return Triple{solve.g[e] * s[e], s[e] * y[e], 0};
    });
    // The objective's change up to t, and its first two derivatives there.
    const auto along = [&, bend = greater(smooth.second, 0.0)](double t) {
      const Triple norms = team.sum3(model.size(), [&](Index g) { return lines[g].at(t); });
      return Triple{t * (smooth.first + t * bend / 2) + model.lambda * norms.first,
                    smooth.first + t * bend + model.lambda * norms.second,
                    bend + model.lambda * norms.third};
    };
    const bool is_limited =
        team.max(model.size(), [&](Index g) { return lines[g].ends_at_zero ? 1.0 : 0.0; }) > 0;
    const double lowest = lowest_point(along, is_limited ? 1 : kInfinity);
    const bool is_whole = is_limited && lowest >= AdvanceCg::kNearlyWhole && along(1).first < 0;
    const double length = is_whole ? 1 : lowest;
    const bool moves =
        cg.slope < 0 && length > 0 && length < kInfinity && smooth.second < kInfinity;
    if (moves) {
      const double fall = greater(-along(length).first, 0.0);
      team.for_each(size, [&](Index e) {
        solve.x[e] += length * s[e];
        solve.g[e] += length * y[e];
        y[e] = solve.v[e];
      });
      const double before = cg.energy;
      solve.measure(team);
      // For the next step's conjugacy, y becomes the secant of the whole objective's gradient.
      cg.bend = team.sum(size, [&](Index e) {
        y[e] = (solve.v[e] - y[e]) / length;
        return s[e] * y[e];
      });
      CgProgress::take_fall(fall, before, cg);
      CgProgress::take_length(lowest, cg);
    }
    CgProgress::judge(team, of.all, solve, moves);
  }

  /// Newton's method for a convex function's minimum between 0 and `high`, with bisection wherever
  /// it would leave what is known of that.
  template <class Along>
  GLMSWEEP_DEVICE static double lowest_point(Along along, double high) {
    constexpr int kMaxSteps = 30;
    constexpr double kFlat = 1e-3;
    const Triple start = along(0);
    double low = 0;
    double t = lesser(-start.second / start.third, high);
    for (int steps = 0; steps < kMaxSteps && t > 0 && t < kInfinity; ++steps) {
      const Triple here = along(t);
      if (fabs(here.second) <= -kFlat * start.second || (here.second < 0 && t == high)) return t;
      (here.second < 0 ? low : high) = t;
      const double next = t - here.second / here.third;
      t = next > low && next < high ? next : high < kInfinity ? (low + high) / 2 : 2 * t;
    }
    return low;
  }
};

}  // namespace glmsweep::detail
