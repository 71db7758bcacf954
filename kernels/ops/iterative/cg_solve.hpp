// The state of the inner solves of newton_cg.hpp.
#pragma once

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

  /// Whether a diagonal step would take entry e to a kink. Such an entry takes that step alone: if
  /// the others moved to make up for more than it can do, their step would be wrong.
  GLMSWEEP_DEVICE bool is_leaving(Index e, Index j, double of_loss) const {
    const double gap = fabs(objective.penalty(j).next_kink(x[e], -v[e]) - x[e]);
    return (v[e] != 0) & (gap * objective.diagonal(j, of_loss) <= fabs(v[e]));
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
      const bool sums_to_zero = objective.sums_to_zero(j);
      means[j] = is_free && sums_to_zero ? mean : 0;
    });
    team.for_each(objective.present(),
                  [=](Index j, Index k) { vector[k * width + j] -= means[j]; });
  }

  /// Sets v, `energy` and `largest`.
  template <class Team>
  GLMSWEEP_DEVICE void measure(Team& team) {
    if (objective.has_groups()) return measure_groups(team);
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
  template <class Team>
  GLMSWEEP_DEVICE void measure_groups(Team& team) {
    const GroupedModel model = objective.grouped();
    cg.largest = sqrt(team.max(model.size(), [&](Index number) {
      double squares = 0;
      Group(model, number)
          .violations(
              x, [&](Index e, Index) { return g[e]; },
              [&](Index e, Index j, double slope) {
                v[e] = slope;
                squares += square(slope / objective.sd(j));
              });
      return squares;
    }));
    cg.energy = team.sum(objective.present(), at_entry([&](Index e, Index j, double of_loss) {
                           const double share = square(v[e]) / objective.diagonal(j, of_loss);
                           return objective.is_free(j) ? share : 0;
                         }));
  }

  double* class_means_;
  double curvature_;
};

}  // namespace glmsweep::detail
