// Truncated proximal Newton steps. From a point b with gradient g and Hessian H, the step d
// minimises
//
//     g . d + d' H d / 2 + the penalty's other part at b + d,
//
// by preconditioned conjugate gradients. A Newton step is StartCg, some inner steps, and FinishCg.
// The inner steps are those of projected_cg.hpp, plain_cg.hpp or group_cg.hpp. Each ends in an
// exact line search, so the quadratic always falls.
#pragma once

#include "kernels/ops/iterative/cg_solve.hpp"
#include "kernels/ops/iterative/class_shift.hpp"

namespace glmsweep::detail {

/// Starts the solve of each slot that needs a direction, unless the last solve already shows that
/// the slot has settled. An item is an active slot.
struct StartCg {
  static constexpr bool kSpansBlocks = true;

  CgSolves all;

  /// The next pass differs a little from the quadratic, so the goals are this share of the limits.
  static constexpr double kMargin = 0.5;
  /// After the objective has fallen by this share, the curvature is about 1% off.
  static constexpr double kMaxDrift = 1e-4;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    const Iterates& iterates = all.iterates;
    CgSolve solve(all, a);
    const Index slot = solve.slot;
    const Status status = iterates.report[slot].status;
    if (!needs_direction(status)) return team.once([&] { all.status[slot] = CgStatus::done; });

    const double* point = iterates.point.column(slot);
    team.for_each(iterates.size(), [&](Index e) { solve.x[e] = point[e]; });
    solve.centre_classes(team, solve.x);
    solve.objective.for_each(team, [&](Index e, Index j) {
      solve.g[e] =
          iterates.gradient(e, slot) + solve.objective.penalty(j).ridge * (solve.x[e] - point[e]);
      solve.v[e] = 0;
    });
    if (!all.is_plain) {
      team.for_each(iterates.size(), [&](Index e) {
        all.solved(e, slot) = all.step(e, slot) = all.image(e, slot) = 0;
      });
    }
    CgState& cg = solve.cg;
    if (!all.is_measured || cg.drift == kInfinity) {
      team.for_each(solve.objective.entries(), [&](Index j, Index k) {
        solve.roots[solve.objective.place(j, k)] =
            static_cast<float>(sqrt(solve.usual_curvature() * solve.objective.share(k)));
      });
    }
    cg = {.gain = cg.gain, .drift = cg.drift, .flatness = cg.flatness};
    solve.measure(team);
    cg.first_energy = cg.energy;
    cg.tail = cg.energy == 0 ? 0 : cg.flatness * cg.energy;

    const Measure& at = solve.at;
    const auto goal = [&](double unsettled) {
      return kMargin * cg.largest /
             greater(at.kkt / solve.tolerance, excess_of(unsettled, solve.tolerance));
    };
    cg.needed = goal(greater(at.min_unsettled, at.unsettled / CgSolve::kMaxUndercut));
    cg.enough = goal(at.unsettled);
    const bool has_settled_already =
        status == Status::certified &&
        solve.settles(greater(solve.decrease(cg.tail), at.min_unsettled * at.scale));
    const bool is_done = status == Status::converged || has_settled_already || !(cg.energy > 0);
    const bool is_stale = cg.drift > kMaxDrift * at.objective;
    if (!is_done && is_stale) cg.drift = 0;
    team.once([&] {
      all.state[slot] = cg;
      all.status[slot] = is_done ? CgStatus::done : is_stale ? CgStatus::stale : CgStatus::going;
    });
  }
};

/// On sparse rows each term has a few rows of its own, so their curvatures differ by orders of
/// magnitude. This takes each entry's from the diagonal of the loss's Hessian, just after StartCg.
/// An item is a slot that is going, and a column of `diagonals`.
struct TakeCurvatures {
  static constexpr bool kSpansBlocks = true;

  CgSolves all;
  Mat diagonals;

  /// A step brings back some of the curvature that a term's rows have lost.
  static constexpr double kMinShare = 1e-4;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    CgSolve solve(all, a);
    const double least = kMinShare * solve.usual_curvature();
    const double* diagonal = diagonals.column(a);
    solve.objective.for_each(team, [&](Index e, Index j) {
      const double own = diagonal[e] / square(solve.objective.sd(j));
      solve.roots[e] = static_cast<float>(sqrt(solve.objective.is_free(j) ? own + least : least));
    });
    solve.measure(team);
    solve.cg.first_energy = solve.cg.energy;
    team.once([&] { all.state[solve.slot] = solve.cg; });
  }
};

/// What all kinds of inner step share: the record of their progress, and when to stop.
struct CgProgress {
  static constexpr int kMaxSteps = 300;
  /// After a fall f, the objective F differs from the quadratic by about this times f^2 / F.
  static constexpr double kNonlinearity = 3;
  /// Bounds on the share of the fall that may be left. The least allows for rough products.
  static constexpr double kMinLeft = 1e-6;
  static constexpr double kMaxLeft = 0.03;

  /// Stores the state after an inner step, and returns whether the solve has ended.
  template <class Team>
  GLMSWEEP_DEVICE static bool judge(Team& team, const CgSolves& all, CgSolve& solve, bool moves) {
    CgState& cg = solve.cg;
    const bool is_done = !moves || is_solved(solve);
    const double nonlinearity = solve.objective.scalars().is_least_squares ? 0 : kNonlinearity;
    const double left =
        Interval{kMinLeft, kMaxLeft}.clamp(nonlinearity * cg.fall / solve.at.objective);
    cg.is_rough = !is_done && (cg.tail <= left * cg.fall || cg.steps >= kMaxSteps);
    team.once([&] {
      all.state[solve.slot] = cg;
      all.status[solve.slot] = is_done || cg.is_rough ? CgStatus::done : CgStatus::going;
    });
    return is_done || cg.is_rough;
  }

  /// If the energy shrinks by a factor r a step, the falls that are left add up to about
  /// 1 / (1 - r) times the next one.
  GLMSWEEP_DEVICE static void take_fall(double fall, double energy_before, CgState& cg) {
    constexpr double kMemory = 0.8;
    ++cg.steps;
    cg.fall += fall;
    cg.drift += fall;
    cg.yield = greater(fall / energy_before, kMemory * cg.yield);
    const double slowness = 1 + cg.steps / greater(log(cg.first_energy / cg.energy), 1.0);
    cg.tail = slowness * cg.yield * cg.energy;
    cg.flatness = greater(slowness * cg.yield, (cg.fall + cg.tail) / cg.first_energy);
  }

  GLMSWEEP_DEVICE static bool is_solved(const CgSolve& solve) {
    const CgState& cg = solve.cg;
    const double decrease = 2 * CgSolve::kCaution * cg.flatness * cg.energy;
    return !(cg.largest > cg.enough) ||
           (cg.largest <= cg.needed && solve.settles(decrease / StartCg::kMargin));
  }

  /// Moves `gain` towards the length at which a step had its lowest point.
  GLMSWEEP_DEVICE static void take_length(double lowest, CgState& cg) {
    cg.gain = Interval{1e-6, 1e6}.clamp(cg.gain * pow(Interval{0.3, 3}.clamp(lowest), 0.7));
  }
};

/// Sets each active slot's next trial, and judges whether a certified one has settled.
struct FinishCg {
  static constexpr bool kSpansBlocks = true;

  CgSolves all;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    const Iterates& iterates = all.iterates;
    const CgSolve solve(all, a);
    const ModelObjective& objective = solve.objective;
    const Index slot = solve.slot;
    ModelState model = iterates.state[slot];
    const double* point = iterates.point.column(slot);
    double* direction = solve.x;
    if (needs_direction(iterates.report[slot].status)) {
      const double slope = objective.linear_change(team, iterates.gradient.column(slot), point,
                                                   [=](Index e) { return direction[e]; });
      team.for_each(iterates.size(), [&](Index e) { direction[e] -= point[e]; });
      model.step = first_step(model, slope);
      judge_decrease(team, iterates, slot, solve.decrease(solve.cg.fall + solve.cg.tail), model);
      // A whole solve is expected to meet the tolerance, which only a float64 pass can show.
      if (!solve.cg.is_rough && !iterates.is_all_float32())
        team.once([&] { iterates.report[slot].stays_in_float32 = 0; });
    }
    set_trial(team, iterates, slot, model);
    if (objective.outputs() > 1 && !objective.has_groups()) {
      double* trial = iterates.trial.column(slot);
      team.for_each(objective.width(),
                    [&](Index j) { ClassEntries(objective, j).minimise_penalty(trial); });
    }
    team.once([&] { iterates.state[slot] = model; });
  }
};

}  // namespace glmsweep::detail
