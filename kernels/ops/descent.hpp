// The state of a batch of iterative solves, and what their methods share. A model's vector is
// [terms..., intercept], in coordinates that are common to all splits.
#pragma once

#include "kernels/matrix.hpp"
#include "kernels/ops/loss.hpp"
#include "kernels/ops/penalty.hpp"

namespace glmsweep::detail {

struct SplitScalars {
  /// Of the training rows.
  double weight;
  /// What the certificate is divided by.
  double target_unit;
  /// The intercept and mean curvature of the model with no terms.
  double null_intercept;
  double null_curvature;
};

/// Each split's standardisation of the common coordinates, a column for each split.
struct SplitFrames {
  Mat mean;
  /// The spread of a term in the certificate. 0 marks an entry that is held fixed.
  Mat unit;
  Mat penalty;
  const SplitScalars* scalars;
  /// For all splits: an outlying term's spread on its typical rows, and infinity for other entries.
  const double* typical;
};

enum class Status : int { moved, backtracking, converged, stalled };

struct ModelState {
  Index split = 0;
  double lambda = 0;
  /// Its column in the store.
  Index column = 0;

  /// At the current point. The losses are weighted sums.
  double objective = kInfinity;
  double kkt = kInfinity;
  double train_loss = 0;
  double test_loss = 0;
  Index passes = 0;

  /// Quasi-Newton: the trial is point + step * direction, and slope = gradient . direction.
  double step = 0;
  double slope = 0;
  /// The stored corrections, where the next goes, and its s . y if it awaits its third vector.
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

/// A column of each matrix, and an entry of `state` and `status`, for each slot of the batch.
struct Iterates {
  SplitFrames frames;
  ModelState* state;
  Status* status;
  /// The last point accepted, its gradient, and the point of the next pass.
  Mat point;
  Mat gradient;
  Mat trial;
  Mat direction;
  /// The slots still at work. Item a of a kernel is slot active[a], and column a of `pass`.
  const Index* active;
  Mat pass;
  double tolerance;

  GLMSWEEP_ANYWHERE Index size() const { return point.rows; }
};

/// One model's objective: mean training loss plus penalty.
class ModelObjective {
 public:
  GLMSWEEP_DEVICE ModelObjective(const SplitFrames& frames, const ModelState& model)
      : terms_(frames.mean.rows - 1),
        mean_(frames.mean.column(model.split)),
        unit_(frames.unit.column(model.split)),
        penalty_(frames.penalty.column(model.split)),
        typical_(frames.typical),
        scalars_(frames.scalars[model.split]),
        lambda_(model.lambda) {}

  GLMSWEEP_DEVICE const SplitScalars& scalars() const { return scalars_; }
  GLMSWEEP_DEVICE bool is_free(Index j) const { return unit_[j] > 0; }
  GLMSWEEP_DEVICE double ridge_of(Index j) const { return ridge(lambda_, penalty_[j]); }

  /// Turns the sums of a pass at `beta` into the objective's gradient, in place, and returns
  /// `model` with the objective, certificate and losses of that point.
  template <class Team>
  GLMSWEEP_DEVICE ModelState measure(Team& team, ModelState model, const double* beta,
                                     double* pass) const {
    model.train_loss = pass[terms_ + kTrainLoss];
    model.test_loss = pass[terms_ + kTestLoss];
    const double penalty = team.sum(terms_ + 1, [&](Index j) {
      pass[j] = is_free(j) ? pass[j] / scalars_.weight + ridge_of(j) * beta[j] : 0;
      return ridge_of(j) * beta[j] * beta[j];
    });
    const double largest = team.max(
        terms_ + 1, [&](Index j) { return is_free(j) ? fabs(centred(pass, j)) / unit_[j] : 0; });
    model.objective = model.train_loss / scalars_.weight + penalty / 2;
    // max() drops NaN, but whatever makes the gradient NaN spoils the objective too.
    model.kkt = model.objective < kInfinity ? largest / scalars_.target_unit : kInfinity;
    return model;
  }

  /// Whether the gradient of each outlying term is also small against the curvature that is left
  /// once its far rows are fitted with certainty: that of its typical rows and of the penalty.
  template <class Team>
  GLMSWEEP_DEVICE bool fits_typical_rows(Team& team, const double* gradient,
                                         double tolerance) const {
    constexpr double kSlack = 100;
    constexpr double kRounding = 1e-14;
    return 0 == team.max(terms_, [&](Index j) {
      const double allowed = kSlack * tolerance * sqrt(square(typical_[j]) + ridge_of(j));
      return fabs(gradient[j]) > greater(allowed, kRounding * unit_[j]) ? 1.0 : 0.0;
    });
  }

  /// out = (curvature I + penalty)^-1 gradient, with I the identity of standardised coordinates.
  template <class Team>
  GLMSWEEP_DEVICE void precondition(Team& team, double curvature, const double* gradient,
                                    double* out) const {
    const double moved_mean = team.sum(terms_, [&](Index j) {
      out[j] = is_free(j) ? centred(gradient, j) / (curvature * square(unit_[j]) + ridge_of(j)) : 0;
      return mean_[j] * out[j];
    });
    team.once([&] { out[terms_] = gradient[terms_] / curvature - moved_mean; });
  }

  /// The squared length in standardised coordinates of the step with entries step(j).
  template <class Team, class Step>
  GLMSWEEP_DEVICE double squared_length(Team& team, Step step) const {
    return team.sum(terms_, [&](Index j) { return square(unit_[j] * step(j)); }) +
           square(step(terms_) + team.sum(terms_, [&](Index j) { return mean_[j] * step(j); }));
  }

 private:
  /// The derivative in term j once it is centred on this split's mean.
  GLMSWEEP_DEVICE double centred(const double* gradient, Index j) const {
    return gradient[j] - mean_[j] * gradient[terms_];
  }

  Index terms_;
  const double* mean_;
  const double* unit_;
  const double* penalty_;
  const double* typical_;
  SplitScalars scalars_;
  double lambda_;
};

/// A starting point: a weighted sum of stored columns, or the null model if there are none.
struct Stencil {
  static constexpr int kMostNodes = 6;

  int nodes = 0;
  Index column[kMostNodes] = {};
  double weight[kMostNodes] = {};
};

/// Sets each slot's first trial. An item is a slot.
struct StartModels {
  Iterates iterates;
  const Stencil* stencils;
  Mat store;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index slot) const {
    const ModelObjective objective(iterates.frames, iterates.state[slot]);
    const Stencil& stencil = stencils[slot];
    team.for_each(iterates.size(), [&](Index j) {
      double value = j + 1 == iterates.size() ? objective.scalars().null_intercept : 0;
      if (stencil.nodes > 0 && objective.is_free(j)) {
        value = 0;
        for (int k = 0; k < stencil.nodes; ++k) {
          value += stencil.weight[k] * store(j, stencil.column[k]);
        }
      }
      iterates.trial(j, slot) = value;
      iterates.point(j, slot) = value;
    });
  }
};

/// Keeps each slot's certified point, and beside it the best guess at its optimum: a converged
/// model's next trial is closer still, which makes it the better node to interpolate from.
/// An item is a slot.
struct StoreModels {
  Iterates iterates;
  Mat certified;
  Mat guesses;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index slot) const {
    const Index column = iterates.state[slot].column;
    const Mat guess = iterates.status[slot] == Status::converged ? iterates.trial : iterates.point;
    team.for_each(iterates.size(), [&](Index j) {
      certified(j, column) = iterates.point(j, slot);
      guesses(j, column) = guess(j, slot);
    });
  }
};

}  // namespace glmsweep::detail
