// Truncated proximal Newton steps. From a point b with gradient g and Hessian H, the step d
// minimises
//
//     g . d + d' H d / 2 + the L1 penalty at b + d,
//
// by preconditioned conjugate gradients. The L1 penalty makes them projected: the entries that are
// not 0, or that violate the KKT conditions, move, and one that would change its sign stops at 0.
// Each inner step ends in an exact line search, so the quadratic always falls.
//
// A Newton step is StartCg, some inner steps, and FinishCg. An inner step is WeighResiduals, the
// preconditioner, TurnCg, a product with H, and AdvanceCg.
#pragma once

#include "kernels/ops/iterative/class_shift.hpp"
#include "kernels/ops/iterative/line_search.hpp"

namespace glmsweep::detail {

/// A slot is `stale` if its point has moved since the curvature of its rows was measured.
enum class CgStatus : int { done, going, stale };

struct CgState {
  /// These last from one Newton step to the next. `gain` is the expected length of an inner step.
  double gain = 1;
  /// The fall of the objective since the curvature was measured.
  double drift = kInfinity;
  /// The fall that is left, over `energy`, as far as the last solve could tell.
  double flatness = kInfinity;

  int steps = 0;
  /// Whether the solve stopped because the quadratic is only a model of the objective.
  bool is_rough = false;
  /// Of the violation v: its largest standardised entry, and the sum of v^2 over H's likely
  /// diagonal.
  double largest = 0;
  double energy = 0;
  double first_energy = 0;
  /// The `largest` that the certificate needs, and one at which the model is sure to settle.
  double needed = 0;
  double enough = 0;
  /// The quadratic's fall so far, an estimate of the rest, and a recent step's fall over its
  /// energy.
  double fall = 0;
  double tail = 0;
  double yield = 0;
  /// Of the last inner step s: v . s, s' H s and its length.
  double slope = 0;
  double bend = 0;
  double length = 0;
  /// For plain_cg.hpp: what its vectors are multiples of, and `largest` before the first step.
  double unit = 0;
  double first_largest = 0;
};

/// The inner solves of a batch.
struct CgSolves {
  Iterates iterates;
  /// These have an entry or a column for each slot. Iterates::direction holds b + d meanwhile.
  CgState* state;
  CgStatus* status;
  /// The quadratic's gradient at b + d, and its least subgradient with the L1 penalty.
  Mat gradient;
  Mat violation;
  /// The preconditioned violation, the last inner step s, and H s.
  Mat solved;
  Mat step;
  Mat image;
  /// Item a is slot slots[a].
  const Index* slots;
  /// Scratch with a row for each entry of a block, for softmax.
  Mat class_means;
  /// The root of the loss's likely second derivative in each standardised entry. StartCg guesses it
  /// from the loss, unless it `is_measured` by TakeCurvatures.
  Mat32 roots;
  bool is_measured = false;
  /// Whether the inner steps are those of plain_cg.hpp.
  bool is_plain = false;
};

/// What the preconditioner reads and writes, with a column for each output of each item.
struct CgResiduals {
  /// For the low-rank preconditioner, each entry's variance beyond its factors; see low_rank.hpp.
  /// It is null for any other, which is then given v itself and returns M^-1 v.
  const double* unexplained;
  /// 0 for an entry that stays, or that is left to a diagonal step.
  Mat32 weights;
  Mat32 in;
  Mat32 out;
};

/// One slot's solve. Every member of a team has its own copy.
class CgSolve {
 public:
  GLMSWEEP_DEVICE CgSolve(const CgSolves& all, Index a)
      : slot(all.slots[a]),
        objective(all.iterates.objective(all.iterates.state[slot])),
        at(all.iterates.state[slot].at),
        cg(all.state[slot]),
        x(all.iterates.direction.column(slot)),
        g(all.gradient.column(slot)),
        v(all.violation.column(slot)),
        roots(all.roots.column(slot)),
        tolerance(all.iterates.tolerance),
        class_means_(all.class_means.column(slot)) {
    // A log-loss's curvature shrinks with the loss.
    const ReplicateScalars& of = objective.scalars();
    const double left = at.train_loss / of.weight / of.null_loss;
    curvature_ = of.null_curvature * (of.has_classes && left < 1 ? greater(left, 1e-12) : 1);
  }

  /// The loss's second derivative in a standardised term, as guessed for an output of the mean
  /// share, and as it is taken for entry e.
  GLMSWEEP_DEVICE double usual_curvature() const { return curvature_; }
  GLMSWEEP_DEVICE double curvature(Index e) const { return square(roots[e]); }

  /// A body for a team's loop over entries, from f(e, j, curvature).
  template <class F>
  GLMSWEEP_DEVICE auto at_entry(F f) const {
    return [this, f](Index j, Index k) {
      return f(objective.place(j, k), j, curvature(objective.place(j, k)));
    };
  }

  /// Whether a diagonal step would take entry e to 0. Such an entry takes that step alone: if the
  /// others moved to make up for more than it can do, their step would be wrong.
  GLMSWEEP_DEVICE bool is_leaving(Index e, Index j, double of_loss) const {
    const bool has_kink = !objective.penalty(j).is_smooth();
    const bool reaches_zero = fabs(x[e]) * objective.diagonal(j, of_loss) <= fabs(v[e]);
    return has_kink & (x[e] * v[e] > 0) & reaches_zero;
  }

  /// Softmax leaves the sum over the classes to the penalty, and a smooth one wants it to be 0.
  template <class Team>
  GLMSWEEP_DEVICE void centre_classes(Team& team, double* vector) const {
    if (objective.outputs() == 1) return;
    const Index width = objective.width();
    const double classes =
        team.sum(objective.outputs(), [&](Index k) { return objective.share(k) > 0 ? 1.0 : 0.0; });
    double* means = class_means_;
    team.for_each(width, [&](Index j) { means[j] = 0; });
    team.fold_rows(width, objective.outputs(), means, [&](Index k) {
      return [block = vector + k * width, part = objective.share(k) > 0 ? 1 / classes : 0](
                 double mean, Index j) { return mean + part * block[j]; };
    });
    team.for_each(width, [&](Index j) {
      const double mean = means[j];
      const bool is_free = objective.is_free(j);
      const bool is_smooth = objective.penalty(j).is_smooth();
      means[j] = is_free && is_smooth ? mean : 0;
    });
    team.for_each(objective.present(),
                  [=](Index j, Index k) { vector[k * width + j] -= means[j]; });
  }

  /// Sets v, `energy` and `largest`.
  template <class Team>
  GLMSWEEP_DEVICE void measure(Team& team) {
    cg.energy = team.sum(objective.present(), at_entry([&](Index e, Index j, double of_loss) {
                           const double slope = objective.penalty(j).violation(x[e], g[e]);
                           const double share = square(slope) / objective.diagonal(j, of_loss);
                           v[e] = objective.is_free(j) ? slope : 0;
                           return objective.is_free(j) ? share : 0;
                         }));
    // A fixed entry gives 0 / 0, which max() drops.
    cg.largest = team.max(objective.present(), [&](Index j, Index k) {
      return fabs(v[objective.place(j, k)]) / objective.sd(j);
    });
  }

  /// g' H^-1 g as judge_decrease() takes it, if the objective can still fall by about this much.
  /// The inner steps may have missed a flat direction, so they may undercut the bound of the pass
  /// only so far.
  GLMSWEEP_DEVICE double decrease(double fall) const {
    return greater(2 * kCaution * fall, at.unsettled * at.scale / kMaxUndercut);
  }
  GLMSWEEP_DEVICE bool settles(double of_model) const {
    return has_settled(of_model / at.scale, tolerance);
  }

  static constexpr double kCaution = 2;
  static constexpr double kMaxUndercut = 1000;

  Index slot;
  ModelObjective objective;
  Measure at;
  CgState cg;
  double* x;
  double* g;
  double* v;
  float* roots;
  double tolerance;

 private:
  double* class_means_;
  double curvature_;
};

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
      const bool may_move =
          objective.penalty(j).is_smooth() | (solve.x[e] != 0) | (solve.v[e] != 0);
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

    // Hestenes and Stiefel's formula does not need the last line search to have been exact.
    const Triple along = team.sum3(all.iterates.size(), [&](Index e) {
      return Triple{z[e] * v[e], z[e] * y[e], s[e] * v[e]};
    });
    const double conjugate = cg.bend > 0 ? along.second / cg.bend : 0;
    const double carried = conjugate * along.third < (1 - kMinSlope) * along.first ? conjugate : 0;
    const double gain = cg.gain;
    project(team, solve, s, [&](Index e, Index, double) { return gain * (carried * s[e] - z[e]); });
    if (!(cg.slope < 0 && cg.length < kInfinity)) {
      // A diagonal step descends however it is cut short.
      project(team, solve, s, [&](Index e, Index j, double of_loss) {
        const double change = -v[e] / objective.diagonal(j, of_loss);
        return objective.is_free(j) ? change : 0;
      });
    }
    const double per_length = cg.length > 0 ? 1 / cg.length : 0;
    team.for_each(
        Entries{objective.width(), objective.outputs()},
        [=, width = objective.width(),
         out = directions.columns(a * objective.outputs(), objective.outputs())](Index j, Index k) {
          out(j, k) = static_cast<float>(s[k * width + j] * per_length);
        });
    team.once([&] { all.state[solve.slot] = cg; });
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
      s[e] = (is_alone | (!objective.penalty(j).is_smooth() & (solve.x[e] == 0))) ? 0 : s[e];
    });
  }

  /// s = change(e, j, curvature), cut short where an entry would leave its side of 0. The side of
  /// an entry at 0 is the one that its violation points to. Sets `slope` and `length`.
  template <class Team, class Change>
  GLMSWEEP_DEVICE static void project(Team& team, CgSolve& solve, double* s, Change change) {
    const auto cut_short = [&](Index e, Index j, double of_loss) {
      const double x = solve.x[e];
      const double v = solve.v[e];
      const double whole = change(e, j, of_loss);
      const bool keeps_side = (x + whole) * (x != 0 ? x : -v) > 0;
      s[e] = (solve.objective.penalty(j).is_smooth() | keeps_side) ? whole : -x;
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

  static constexpr int kMaxSteps = 300;
  /// A step that takes entries to 0 is taken whole if its lowest point lies beyond this share of
  /// it.
  static constexpr double kNearlyWhole = 0.6;
  /// After a fall f, the objective F differs from the quadratic by about this times f^2 / F.
  static constexpr double kNonlinearity = 3;
  /// Bounds on the share of the fall that may be left. The least allows for rough products.
  static constexpr double kMinLeft = 1e-6;
  static constexpr double kMaxLeft = 0.03;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    CgSolve solve(all, a);
    const ModelObjective& objective = solve.objective;
    CgState& cg = solve.cg;
    const double* s = all.step.column(solve.slot);
    double* y = all.image.column(solve.slot);
    const double* product = products.column(a);
    const double scale = cg.length;
    team.for_each(objective.present(), [&](Index j, Index k) {
      const Index e = objective.place(j, k);
      const double whole = scale * product[e] + objective.penalty(j).ridge * s[e];
      y[e] = objective.is_free(j) ? whole : 0;
    });
    solve.centre_classes(team, y);
    cg.bend = team.sum(all.iterates.size(), [&](Index e) { return s[e] * y[e]; });

    // The inverse of the length at which an entry reaches 0. One that is at 0 gives at most 0.
    const auto nearness = [&](Index j, Index k) {
      const Index e = objective.place(j, k);
      const double inverse = -s[e] / solve.x[e];
      return (objective.penalty(j).is_smooth() | (solve.x[e] == 0)) ? 0 : inverse;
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
        const bool has_crossed = !objective.penalty(j).is_smooth() & (moved * solve.x[e] < 0);
        solve.x[e] = (has_crossed | (nearness(j, k) >= stopping)) ? 0 : moved;
        solve.g[e] += length * y[e];
      });
      const double before = cg.energy;
      solve.measure(team);
      take_fall(-length * (cg.slope + length * cg.bend / 2), before, cg);
      cg.gain = lesser(greater(cg.gain * pow(lesser(greater(lowest, 0.3), 3.0), 0.7), 1e-6), 1e6);
    }
    judge(team, all, solve, moves);
  }

  /// Stores the state after an inner step, and returns whether the solve has ended.
  template <class Team>
  GLMSWEEP_DEVICE static bool judge(Team& team, const CgSolves& all, CgSolve& solve, bool moves) {
    CgState& cg = solve.cg;
    const bool is_done = !moves || is_solved(solve);
    const double left =
        lesser(greater(kNonlinearity * cg.fall / solve.at.objective, kMinLeft), kMaxLeft);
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
      const double slope = objective.sum(team, [&](Index e, Index j) {
        const double of_penalty = objective.penalty(j).nonsmooth_change(point[e], direction[e]);
        direction[e] -= point[e];
        return iterates.gradient(e, slot) * direction[e] + of_penalty;
      });
      model.step = first_step(model, slope);
      judge_decrease(team, iterates, slot, solve.decrease(solve.cg.fall + solve.cg.tail), model);
      // A whole solve is expected to meet the tolerance, which only a float64 pass can show.
      if (!solve.cg.is_rough && !iterates.is_all_float32())
        team.once([&] { iterates.report[slot].stays_in_float32 = 0; });
    }
    double* trial = iterates.trial.column(slot);
    team.for_each(iterates.size(),
                  [&](Index e) { trial[e] = point[e] + model.step * direction[e]; });
    if (objective.outputs() > 1) {
      team.for_each(objective.width(),
                    [&](Index j) { ClassEntries(objective, j).minimise_penalty(trial); });
    }
    team.once([&] { iterates.state[slot] = model; });
  }
};

}  // namespace glmsweep::detail
