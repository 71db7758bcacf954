// The inner steps of newton_cg.hpp for the group lasso. A step is WeighGroups, the preconditioner,
// TurnGroupCg, a product with H, and AdvanceGroupCg.
//
// Away from 0 a group's penalty is smooth, so such groups take nonlinear conjugate-gradient steps.
// With n = |w x|, the penalty's Hessian is
//
//     diag(c) - r r',   c = lambda w^2 / n,   r = w^2 x sqrt(lambda / n^3).
//
// With D the sum of c and the loss's diagonal part, Sherman and Morrison's formula inverts
// D - r r' as B = D^-1 + R R', where R = D^-1 r / sqrt(1 - r' D^-1 r). B takes the place of the
// weights of low_rank.hpp. A group that joins has an infinite c, so its B is R R' alone, along the
// direction in which it leaves 0. If groups span the classes, R R' would couple the classes' cores,
// so it is only added afterwards.
//
// A group that a proximal step would take to 0 takes that step alone.
#pragma once

#include "kernels/ops/iterative/low_rank.hpp"
#include "kernels/ops/iterative/projected_cg.hpp"

namespace glmsweep::detail {

/// A group along the step s: its squared norm at x + t s is xx + 2 t xs + t^2 ss.
struct GroupLine {
  double xx;
  double xs;
  double ss;
  /// Whether it is to end at 0, whatever the other groups do.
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

  /// Item a's columns of a matrix of CgResiduals, at entry e of a model's vector.
  GLMSWEEP_DEVICE static float& entry(Mat32 of, const CgSolve& solve, Index a, Index e, Index j) {
    const Index outputs = solve.objective.outputs();
    return of(j, a * outputs + (outputs == 1 ? 0 : e / solve.objective.width()));
  }
};

/// As WeighResiduals. It leaves R in CgSolves::solved. An item is a slot that is going.
struct WeighGroups {
  static constexpr bool kSpansBlocks = true;

  GroupCg of;
  /// Their part of the cores is written only if they have data.
  FactorCores factors;
  /// Scratch for U' R: a row for each group of a model, and kMaxFactors columns for each item.
  Mat32 loadings;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    const CgSolve solve(of.all, a);
    const ModelObjective& objective = solve.objective;
    double* radial = of.all.solved.column(solve.slot);
    const Mat32 own = loadings.columns(a * kMaxFactors, kMaxFactors);
    team.for_each(objective.entries(), [&](Index j, Index k) {
      of.residuals.weights(j, a * objective.outputs() + k) = 0;
      of.residuals.in(j, a * objective.outputs() + k) = 0;
      radial[objective.place(j, k)] = 0;
    });
    objective.for_each_group(team, [&](const Group& group, Index g) {
      const double norm = group.norm(solve.x);
      const auto at_zero = [&](Index e, Index j) {
        return solve.g[e] - objective.diagonal(j, solve.curvature(e)) * solve.x[e];
      };
      const bool is_alone = !group.is_smooth() && group.kkt_ratio(at_zero) <= 1;
      of.lines(g, solve.slot) = {norm * norm, 0, 0, is_alone, false};
      float loading[kMaxFactors] = {};
      if (!is_alone) weigh(solve, a, group, norm, radial, loading);
      for (Index f = 0; f < kMaxFactors && factors.cores.data != nullptr; ++f)
        own(g, f) = loading[f];
    });
    if (factors.cores.data == nullptr) return;
    const Index count = objective.grouped().groups.count;
    const Index pairs = factors.cores.rows;
    team.sum_columns(
        count, pairs * objective.outputs(),
        [&](Index c) {
          const Index first = c / pairs * count;
          Index f = 0;
          while (pair_of(f + 1, 0) <= c % pairs) ++f;
          return
              [left = own.column(f) + first, right = own.column(c % pairs - pair_of(f, 0)) +
                                                     first](Index g) { return left[g] * right[g]; };
        },
        [&](Index c, float sum) {
          factors.cores(c % pairs, a * objective.outputs() + c / pairs) = sum;
        });
  }

  GLMSWEEP_DEVICE void weigh(const CgSolve& solve, Index a, const Group& group, double norm,
                             double* radial, float* loading) const {
    const ModelObjective& objective = solve.objective;
    const bool joins = norm == 0 && !group.is_smooth();
    const double pull = norm > 0 ? group.lambda() / norm : 0;
    const double per_unit = 1 / solve.cg.largest;
    // R is first formed up to a factor, which `left` then takes out.
    double left = 0;
    double along = 0;
    group.for_each([&](Index e, Index j) {
      const double spread = solve.roots[e] * objective.sd(j);
      const double of_loss =
          of.residuals.unexplained[j] * spread * spread + objective.penalty(j).ridge;
      const double c = pull * group.squared_weight(j);
      const double inverse = joins ? 0 : 1 / (of_loss + c);
      const double direction = joins ? solve.g[e] / group.squared_weight(j) : solve.x[e];
      radial[e] = joins ? direction : c * inverse * direction;
      left += radial[e] * of_loss * direction;
      along += radial[e] * solve.v[e];
      GroupCg::entry(of.residuals.weights, solve, a, e, j) =
          static_cast<float>(spread * spread * inverse);
      GroupCg::entry(of.residuals.in, solve, a, e, j) =
          static_cast<float>(spread * inverse * solve.v[e] * per_unit);
    });
    const double scale = left > 0 ? 1 / sqrt(left) : 0;
    group.for_each([&](Index e, Index j) {
      radial[e] *= scale;
      if (factors.cores.data == nullptr) return;
      const auto part = static_cast<float>(solve.roots[e] * objective.sd(j) * radial[e]);
      GroupCg::entry(of.residuals.in, solve, a, e, j) +=
          part * static_cast<float>(along * scale * per_unit);
      const float* of_term = factors.by_term.column(j);
      for (Index f = 0; f < kMaxFactors; ++f) loading[f] += part * of_term[f];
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
      read_solved(solve, a, group, z);
      if (lines[g].xx == 0 && !group.is_smooth()) group.for_each([&](Index e, Index) { s[e] = 0; });
    });
    solve.centre_classes(team, z);
    const double carried = TurnCg::conjugate(team, solve, z, s, of.all.image.column(solve.slot));
    set_step(team, solve, s, [&](const Group& group, const GroupLine& line) {
      if (line.is_alone) return group.for_each([&](Index e, Index) { s[e] = -solve.x[e]; });
      // A group that would pass 0, or leave it the wrong way, stops there.
      const double outwards = group.sum([&](Index e, Index j) {
        s[e] = solve.cg.gain * (carried * s[e] - z[e]);
        return line.xx > 0 ? group.squared_weight(j) * solve.x[e] * (solve.x[e] + s[e])
                           : -solve.v[e] * s[e];
      });
      if (outwards < 0 && !group.is_smooth())
        group.for_each([&](Index e, Index) { s[e] = -solve.x[e]; });
    });
    if (!(solve.cg.slope < 0 && solve.cg.length < kInfinity)) {
      // A proximal step always descends.
      set_step(team, solve, s, [&](const Group& group, const GroupLine&) {
        group.proximal_step(
            solve.x, [&](Index e, Index) { return solve.g[e]; },
            [&](Index e, Index j) { return objective.diagonal(j, solve.curvature(e)); },
            [&](Index e, Index, double step) { s[e] = step; });
      });
    }
    TurnCg::write_direction(team, solve, s,
                            directions.columns(a * objective.outputs(), objective.outputs()));
    team.once([&] { of.all.state[solve.slot] = solve.cg; });
  }

  /// Replaces R by z = M^-1 v, on one group.
  GLMSWEEP_DEVICE void read_solved(const CgSolve& solve, Index a, const Group& group,
                                   double* z) const {
    const bool is_coupled = solve.objective.grouped().groups.spans_outputs;
    const auto spread = [&](Index e, Index j) { return solve.roots[e] * solve.objective.sd(j); };
    // What the factors leave of v.
    const auto rest = [&](Index e, Index j) {
      return solve.v[e] -
             solve.cg.largest * spread(e, j) * GroupCg::entry(of.residuals.out, solve, a, e, j);
    };
    const double along =
        group.sum([&](Index e, Index j) { return z[e] * (is_coupled ? solve.v[e] : rest(e, j)); });
    group.for_each([&](Index e, Index j) {
      z[e] = z[e] * along + GroupCg::entry(of.residuals.weights, solve, a, e, j) * rest(e, j) /
                                square(spread(e, j));
    });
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
    double t = start.third > 0 ? lesser(-start.second / start.third, high) : 1;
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
