// The state of a batch of iterative solves, and what their methods share.
#pragma once

#include "kernels/ops/iterative/model_objective.hpp"

namespace glmsweep::detail {

/// A slot is `certified` between the pass that meets the tolerance and the step that tells whether
/// it has settled. That step makes it `converged` or `moved`.
enum class Status : int { moved, backtracking, certified, converged, stalled };

/// Which of a model's passes over the rows are in float32. They always come first.
enum class Float32Passes {
  none,
  /// Until the next pass is expected to be the last. A float32 pass usually costs half as much.
  until_near,
  /// Until one of them meets the tolerance. This suits a device whose float64 is slow.
  until_met,
  /// All of them, for Precision::float32. The certificate then needs float32_allowance().
  all,
};

inline constexpr double kFloat32Noise = 1e-5;

/// What the host reads of a slot after a pass.
struct Report {
  Status status;
  /// Whether the next pass will do in float32.
  int stays_in_float32;
};

struct ModelState {
  Index replicate = 0;
  double lambda = 0;
  /// Its column in the store.
  Index column = 0;

  /// At the current point.
  Measure at = {};
  Index passes = 0;
  /// The passes that ProximalStep has answered.
  Index proposals = 0;

  /// Quasi-Newton: the trial is point + step * direction.
  double step = 0;
  /// For an exponential loss: no entry's step may alone move a row's z by more than this.
  double radius = 2;
  /// The stored corrections, where the next goes, and its s . y if it is not yet complete.
  int pairs = 0;
  int next_pair = 0;
  double new_curvature = 0;
  /// Multiplies the preconditioner.
  double gain = 1;
  /// The best certificate so far, and the passes since anything improved.
  double best_kkt = kInfinity;
  int idle = 0;

  /// Accelerated descent: the bound on the loss's curvature, and Nesterov's sequence.
  double lipschitz = 0;
  double momentum = 1;
};

/// A column of each matrix, and an entry of `state` and `report`, for each slot of the batch.
struct Iterates {
  ReplicateScalings scalings;
  ModelState* state;
  Report* report;
  /// The last point accepted, the smooth part's gradient there, and the point of the next pass.
  Mat point;
  Mat gradient;
  Mat trial;
  Mat direction;
  /// The slots still at work. Item a of a kernel is slot active[a], and column a of `pass`.
  const Index* active;
  Mat pass;
  /// The pass was in float32 for this many leading items.
  Index float32_items;
  Float32Passes float32_passes;
  double tolerance;

  GLMSWEEP_ANYWHERE Index size() const { return point.rows; }
  GLMSWEEP_DEVICE bool is_all_float32() const { return float32_passes == Float32Passes::all; }
  /// The relative change of a model's final objective that rounding could hide.
  GLMSWEEP_DEVICE double noise() const { return is_all_float32() ? kFloat32Noise : 1e-10; }
  GLMSWEEP_DEVICE ModelObjective objective(const ModelState& model) const {
    return {scalings, model.replicate, model.lambda};
  }
};

/// A starting point: a weighted sum of stored columns, or the null model if there are none.
struct Stencil {
  static constexpr int kMaxNodes = 6;

  int nodes = 0;
  Index column[kMaxNodes] = {};
  double weight[kMaxNodes] = {};
};

/// Sets each slot's first trial. An item is a slot.
struct StartModels {
  static constexpr bool kSpansBlocks = true;

  Iterates iterates;
  const Stencil* stencils;
  Mat store;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index slot) const {
    const ModelState& model = iterates.state[slot];
    const ModelObjective objective = iterates.objective(model);
    const Stencil& stencil = stencils[slot];
    team.for_each(objective.entries(), [&](Index j, Index output) {
      const Index e = objective.place(j, output);
      double value = 0;
      if (stencil.nodes > 0 && objective.is_free(j) && objective.share(output) > 0) {
        // With L1 the path has kinks. The nodes of large weight are the nearest, and the others
        // must not move a coefficient off 0 or across it.
        double near = 0;
        for (int k = 0; k < stencil.nodes; ++k) {
          const double part = stencil.weight[k] * store(e, stencil.column[k]);
          value += part;
          near += stencil.weight[k] > kMinNearWeight ? part : 0;
        }
        value = objective.penalty(j).stop_at_kink(near, value);
      } else {
        value = objective.null_entry(e, j);
      }
      iterates.trial(e, slot) = value;
      iterates.point(e, slot) = value;
    });
  }

  static constexpr double kMinNearWeight = 0.15;
};

/// Stores each slot's certified point, and the best guess at its optimum. A converged model's next
/// trial is closer to the optimum than its point, so later warm starts use that.
/// An item is a slot.
struct StoreModels {
  static constexpr bool kSpansBlocks = true;

  Iterates iterates;
  Mat certified;
  Mat guesses;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index slot) const {
    const Index column = iterates.state[slot].column;
    const Mat guess =
        iterates.report[slot].status == Status::converged ? iterates.trial : iterates.point;
    team.for_each(iterates.size(), [&](Index e) {
      certified(e, column) = iterates.point(e, slot);
      guesses(e, column) = guess(e, slot);
    });
  }
};

/// Takes in a pass at `points`, and moves nothing. An item is a model.
struct MeasureModels {
  static constexpr bool kSpansBlocks = true;

  ReplicateScalings scalings;
  const Index* replicate_of;
  const double* lambdas;
  Mat points;
  Mat pass;
  Measure* out;
  /// If it has data, it gets each term's largest TermPenalty::kkt_ratio over the outputs.
  Mat kkt_ratios;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index m) const {
    const ModelObjective objective(scalings, replicate_of[m], lambdas[m]);
    const Measure at = objective.measure(team, points.column(m), pass.column(m));
    team.once([&] { out[m] = at; });
    if (kkt_ratios.data == nullptr) return;
    team.for_each(kkt_ratios.rows, [&](Index j) { kkt_ratios(j, m) = 0; });
    if (objective.has_groups()) return rate_groups(team, objective, m);
    team.fold_rows(kkt_ratios.rows, objective.outputs(), kkt_ratios.column(m), [&](Index k) {
      return [&objective, block = pass.column(m) + objective.place(0, k)](double so_far, Index j) {
        return greater(so_far, objective.penalty(j).kkt_ratio(objective.centred(block, j)));
      };
    });
  }

  /// Each term gets the ratio of its group.
  template <class Team>
  GLMSWEEP_DEVICE void rate_groups(Team& team, const ModelObjective& objective, Index m) const {
    const GroupedModel model = objective.grouped();
    team.for_each(model.groups.count, [&](Index first) {
      double largest = 0;
      for (Index g = first; g < model.size(); g += model.groups.count)
        largest = greater(largest, Group(model, g).kkt_ratio(objective.centred(pass.column(m))));
      Group(model, first).for_each_term([&](Index j) {
        if (j < kkt_ratios.rows) kkt_ratios(j, m) = largest;
      });
    });
  }
};

}  // namespace glmsweep::detail
