// The inner steps of newton_cg.hpp for a smooth objective and a diagonal preconditioner D. Nothing
// is projected, so these are plain conjugate gradients on D^(-1/2) H D^(-1/2), in float32. A sparse
// product is so cheap that the general steps, which move several times as many bytes, would take
// longer than it does.
//
// All classes share D. A residual that sums to 0 over the classes then keeps that sum by itself.
#pragma once

#include "kernels/ops/iterative/newton_cg.hpp"

namespace glmsweep::detail {

/// Each matrix has a column for each slot.
struct PlainCg {
  CgSolves all;
  /// For a model's entries: the residual, the search direction and the step so far, all in units of
  /// CgState::unit.
  Mat32 residual;
  Mat32 search;
  Mat32 step;
  /// For one block's entries: D^(-1/2), the ridge over D, and what makes a residual a violation.
  Mat32 root;
  Mat32 ridge;
  Mat32 to_violation;

  /// D^(-1/2), or 0 for an entry that is held fixed.
  GLMSWEEP_DEVICE static double root_of(const CgSolve& solve, Index j) {
    const double own = 1 / sqrt(solve.objective.diagonal(j, solve.usual_curvature()));
    return solve.objective.is_free(j) ? own : 0;
  }
};

/// Sets the next search direction, and writes it to `directions`, which has a column for each
/// output. Before a solve's first step, it takes over from StartCg. An item is a slot that is
/// going.
struct TurnPlainCg {
  static constexpr bool kSpansBlocks = true;

  PlainCg vectors;
  Mat32 directions;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    CgSolve solve(vectors.all, a);
    if (solve.cg.steps == 0) start(team, solve);
    const ModelObjective& objective = solve.objective;
    // The slope of the last step was minus the energy before it.
    const auto carried =
        static_cast<float>(solve.cg.steps == 0 ? 0 : solve.cg.energy / -solve.cg.slope);
    team.for_each(
        objective.entries(),
        [=, width = objective.width(), r = vectors.residual.column(solve.slot),
         s = vectors.search.column(solve.slot), root = vectors.root.column(solve.slot),
         out = directions.columns(a * objective.outputs(), objective.outputs())](Index j, Index k) {
          const float next = carried * s[k * width + j] - r[k * width + j];
          s[k * width + j] = next;
          out(j, k) = next * root[j];
        });
  }

  template <class Team>
  GLMSWEEP_DEVICE void start(Team& team, CgSolve& solve) const {
    constexpr double kMaxFloat = 1e30;
    const ModelObjective& objective = solve.objective;
    const Index slot = solve.slot;
    CgState& cg = solve.cg;
    // The general steps' vector is free here, and has the range that float32 lacks.
    double* root = vectors.all.solved.column(slot);
    // No step could remove what rounding has left of the sum over the classes.
    solve.centre_classes(team, solve.v);
    const double unit = sqrt(cg.energy);
    const double per_largest = unit / cg.largest;
    team.for_each(objective.width(), [&](Index j) {
      const double own = PlainCg::root_of(solve, j);
      const double to_violation = lesser(per_largest / (own * objective.sd(j)), kMaxFloat);
      root[j] = own;
      vectors.root(j, slot) = static_cast<float>(own);
      vectors.ridge(j, slot) = static_cast<float>(objective.penalty(j).ridge * own * own);
      vectors.to_violation(j, slot) = static_cast<float>(own > 0 ? to_violation : 0);
    });
    const double squares = team.sum(
        objective.entries(), [=, width = objective.width(), v = solve.v, per_unit = 1 / unit,
                              r = vectors.residual.column(slot), s = vectors.search.column(slot),
                              d = vectors.step.column(slot)](Index j, Index k) {
          const double own = v[k * width + j] * root[j] * per_unit;
          r[k * width + j] = static_cast<float>(own);
          s[k * width + j] = d[k * width + j] = 0;
          return own * own;
        });
    cg.unit = unit;
    cg.first_largest = cg.largest;
    cg.first_energy = cg.energy = squares * square(unit);
    team.once([&] { vectors.all.state[slot] = cg; });
  }
};

/// As AdvanceCg. When a solve ends, it adds the step to the point.
struct AdvancePlainCg {
  static constexpr bool kSpansBlocks = true;

  PlainCg vectors;
  Mat products;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    CgSolve solve(vectors.all, a);
    const ModelObjective& objective = solve.objective;
    CgState& cg = solve.cg;
    const Index width = objective.width();
    float* r = vectors.residual.column(solve.slot);
    float* d = vectors.step.column(solve.slot);
    const float* s = vectors.search.column(solve.slot);
    const auto image = [=, product = products.column(a), root = vectors.root.column(solve.slot),
                        ridge = vectors.ridge.column(solve.slot)](Index j, Index e) {
      return static_cast<float>(product[e]) * root[j] + ridge[j] * s[e];
    };
    cg.slope = -cg.energy;
    cg.bend = square(cg.unit) * team.sum(objective.present(), [=](Index j, Index k) {
      return s[k * width + j] * image(j, k * width + j);
    });
    const double length = cg.energy / cg.bend;
    const bool moves = length > 0 && length < kInfinity;
    if (moves) {
      const double before = cg.energy;
      cg.energy =
          square(cg.unit) *
          team.sum(objective.present(), [=, by = static_cast<float>(length)](Index j, Index k) {
            const Index e = k * width + j;
            const float next = r[e] + by * image(j, e);
            d[e] += by * s[e];
            r[e] = next;
            return next * next;
          });
      cg.largest = cg.first_largest *
                   team.max(objective.present(),
                            [=, factor = vectors.to_violation.column(solve.slot)](
                                Index j, Index k) { return fabsf(r[k * width + j]) * factor[j]; });
      CgProgress::take_fall(length * before / 2, before, cg);
    }
    if (!CgProgress::judge(team, vectors.all, solve, moves)) return;
    team.for_each(objective.present(),
                  [=, x = solve.x, unit = cg.unit, root = vectors.all.solved.column(solve.slot)](
                      Index j, Index k) { x[k * width + j] += d[k * width + j] * root[j] * unit; });
  }
};

}  // namespace glmsweep::detail
