// One model's objective: mean training loss plus penalty. A model's vector has a block
// [terms..., intercept] for each output, in coordinates that are common to all replicates.
#pragma once

#include "kernels/ops/core/settling.hpp"
#include "kernels/ops/iterative/loss.hpp"

namespace glmsweep::detail {

struct ReplicateScalars {
  /// Of the training rows.
  double weight;
  /// What the certificate is divided by.
  double target_sd;
  /// The mean curvature and the mean loss of the model with no terms.
  double null_curvature;
  double null_loss;
  /// Whether the loss is a log-loss, which separated classes drive to 0.
  bool has_classes;
};

/// Each replicate's standardisation of the common coordinates, a column for each replicate.
struct ReplicateScalings {
  /// These five have a row for each entry of a block.
  Mat mean;
  /// The spread of a term in the certificate. 0 marks an entry that is held fixed.
  Mat sd;
  /// Its spread in the steps of a method that has no Hessian.
  Mat step_sd;
  Mat ridge;
  Mat lasso;
  /// These two have a row for each output: its intercept in the model with no terms, and its share
  /// of the training weight over the mean share. That is 0 for a class that is absent.
  Mat null_intercepts;
  Mat shares;
  const ReplicateScalars* scalars;
  /// For all replicates: an outlying term's spread on its typical rows, and infinity for other
  /// entries. It is null if no term is outlying.
  const double* typical;
};

/// What a pass measures at a point. The losses are weighted sums.
struct Measure {
  double objective = kInfinity;
  double kkt = kInfinity;
  double train_loss = 0;
  double test_loss = 0;
  /// The decrease that is left, as a share of `scale`; see settling.hpp.
  double unsettled = kInfinity;
  double scale = 0;
  /// No predicted decrease brings `unsettled` below this.
  double min_unsettled = 0;
  /// Whether it comes from a float32 pass of a float64 solve, which cannot certify a model.
  bool is_provisional = false;
};

class ModelObjective {
 public:
  GLMSWEEP_DEVICE ModelObjective(const ReplicateScalings& scalings, Index replicate, double lambda)
      : terms_(scalings.mean.rows - 1),
        outputs_(scalings.shares.rows),
        mean_(scalings.mean.column(replicate)),
        sd_(scalings.sd.column(replicate)),
        step_sd_(scalings.step_sd.column(replicate)),
        ridge_(scalings.ridge.column(replicate)),
        lasso_(scalings.lasso.column(replicate)),
        shares_(scalings.shares.column(replicate)),
        typical_(scalings.typical),
        scalars_(scalings.scalars[replicate]),
        lambda_(lambda) {}

  GLMSWEEP_DEVICE const ReplicateScalars& scalars() const { return scalars_; }
  GLMSWEEP_DEVICE Index width() const { return terms_ + 1; }
  GLMSWEEP_DEVICE Index outputs() const { return outputs_; }
  GLMSWEEP_DEVICE double share(Index output) const { return shares_[output]; }

  // These take an entry j of a block.
  GLMSWEEP_DEVICE double sd(Index j) const { return sd_[j]; }
  GLMSWEEP_DEVICE bool is_free(Index j) const { return sd_[j] > 0; }
  GLMSWEEP_DEVICE TermPenalty penalty(Index j) const {
    return {penalty_at(lambda_, ridge_[j]), penalty_at(lambda_, lasso_[j])};
  }
  /// The objective's second derivative, if the loss has this curvature in standardised terms.
  GLMSWEEP_DEVICE double diagonal(Index j, double curvature) const {
    return curvature * square(step_sd_[j]) + penalty(j).ridge;
  }
  /// The derivative in term j once it is centred on this replicate's mean.
  GLMSWEEP_DEVICE double centred(const double* block, Index j) const {
    return block[j] - mean_[j] * block[terms_];
  }

  /// Entry j of each block k, as a team's range. The second leaves out the classes that are absent.
  GLMSWEEP_DEVICE Entries entries() const { return {width(), outputs_}; }
  GLMSWEEP_DEVICE Entries present() const { return {width(), outputs_, shares_}; }
  /// That entry's place in a model's vector.
  GLMSWEEP_DEVICE Index place(Index j, Index k) const { return k * width() + j; }

  /// f(e, j) for each entry e of the vector, which is entry j of its block.
  template <class Team, class F>
  GLMSWEEP_DEVICE void for_each(Team& team, F f) const {
    team.for_each(entries(), [&](Index j, Index k) { f(place(j, k), j); });
  }
  template <class Team, class F>
  GLMSWEEP_DEVICE double sum(Team& team, F f) const {
    return team.sum(entries(), [&](Index j, Index k) { return f(place(j, k), j); });
  }

  /// Turns the sums of a pass at `beta` into the gradient of the objective's smooth part, in place.
  template <class Team>
  GLMSWEEP_DEVICE Measure measure(Team& team, const double* beta, double* pass) const {
    const double* losses = pass + outputs_ * width();
    const double per_weight = 1 / scalars_.weight;
    const double penalties = sum(team, [&](Index e, Index j) {
      const TermPenalty own = penalty(j);
      const double b = beta[e];
      const double slope = pass[e] * per_weight + own.ridge * b;
      pass[e] = is_free(j) ? slope : 0;
      return own.value(b);
    });
    const double loss = losses[kTrainLoss] / scalars_.weight;
    // A log-loss's curvature is at most the loss.
    const double of_loss = scalars_.has_classes ? lesser(scalars_.null_curvature, loss) : 1;
    const double y_sd = scalars_.target_sd;
    const double per_y_sd = 1 / y_sd;
    // Gives use() an entry's violation and penalty, for a term and a target of unit spread. Each
    // loop computes first and selects last, so that it vectorises.
    const auto standardised = [&](auto use) {
      return [=, *this](Index j, Index k) {
        const TermPenalty own = penalty(j);
        const double per_sd = 1 / sd_[j];
        const double slope = own.violation(beta[place(j, k)], centred(pass + place(0, k), j));
        const double value =
            use(fabs(slope) * per_sd * per_y_sd, own.standardised(per_sd, per_y_sd));
        return is_free(j) ? value : 0;
      };
    };
    double largest =
        team.max(entries(), standardised([](double slope, TermPenalty) { return slope; }));
    const double largest_ratio =
        team.max(entries(), standardised([=](double slope, TermPenalty own) {
                   const double of_penalty = own.curvature_at(1);
                   const double ratio = beyond_rounding(slope, of_loss) / of_penalty;
                   return of_penalty > 0 ? ratio : 0;
                 }));
    const double decrease =
        square(y_sd) * team.sum(entries(), standardised([=](double slope, TermPenalty own) {
                                  return decrease_bound(slope, own, of_loss);
                                }));
    // max() drops NaN, but whatever makes the gradient NaN spoils the objective too.
    if (!(loss + penalties < kInfinity)) largest = kInfinity;
    const double scale = settling_scale(loss, penalties, scalars_.null_loss);
    // Every row is then on its own class's side, so with no penalty there is no optimum to reach.
    const bool is_separated = scalars_.has_classes && penalties == 0 &&
                              losses[kTrainLoss] < log(2.0) &&
                              loss < kSeparatedShare * scalars_.null_loss;
    return {.objective = loss + penalties,
            .kkt = largest,
            .train_loss = losses[kTrainLoss],
            .test_loss = losses[kTestLoss],
            .unsettled = is_separated || decrease == 0 ? 0 : decrease / scale,
            .scale = scale,
            .min_unsettled = min_share(largest_ratio, static_cast<double>(width()),
                                       losses[kTrainLoss] / square(y_sd))};
  }

  /// Whether the gradient of each outlying term is also small against the curvature that is left
  /// once its far rows are fitted with certainty: that of its typical rows and of the penalty.
  template <class Team>
  GLMSWEEP_DEVICE bool fits_typical_rows(Team& team, const double* beta, const double* gradient,
                                         double tolerance) const {
    constexpr double kMargin = 100;
    constexpr double kRounding = 1e-14;
    if (typical_ == nullptr) return true;
    return 0 == sum(team, [&](Index e, Index j) {
             const double allowed =
                 kMargin * tolerance * sqrt(square(typical_[j]) + penalty(j).ridge);
             const double slope = penalty(j).violation(beta[e], gradient[e]);
             return fabs(slope) > greater(allowed, kRounding * sd_[j]) ? 1.0 : 0.0;
           });
  }

  /// For one block: point - out minimises the L1 penalty plus a quadratic with this gradient, in
  /// which the loss has this curvature in every standardised direction.
  template <class Team>
  GLMSWEEP_DEVICE void proximal_step(Team& team, double curvature, const double* point,
                                     const double* gradient, double* out) const {
    const double moved_mean = team.sum(terms_, [&](Index j) {
      const double inverse = is_free(j) ? 1 / diagonal(j, curvature) : 0;
      out[j] = penalty(j).proximal_step(point[j], centred(gradient, j), inverse);
      return mean_[j] * out[j];
    });
    team.once([&] { out[terms_] = gradient[terms_] / curvature - moved_mean; });
  }

  /// The squared length in standardised coordinates of the step with entries step(e).
  template <class Team, class Step>
  GLMSWEEP_DEVICE double squared_length(Team& team, Step step) const {
    double total = 0;
    for (Index first = 0; first < outputs_ * width(); first += width()) {
      const Triple sums = team.sum3(terms_, [&](Index j) {
        return Triple{square(step_sd_[j] * step(first + j)), mean_[j] * step(first + j), 0};
      });
      total += sums.first + square(step(first + terms_) + sums.second);
    }
    return total;
  }

 private:
  static constexpr double kSeparatedShare = 1e-3;

  Index terms_;
  Index outputs_;
  const double* mean_;
  const double* sd_;
  const double* step_sd_;
  const double* ridge_;
  const double* lasso_;
  const double* shares_;
  const double* typical_;
  ReplicateScalars scalars_;
  double lambda_;
};

}  // namespace glmsweep::detail
