// One model's objective: mean training loss plus penalty. A model's vector has a block
// [terms..., intercept] for each output, in coordinates that are common to all replicates.
#pragma once

#include "kernels/ops/core/group_penalty.hpp"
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
  /// Whether it grows as exp(z). Newton's method then takes very long to return from far out.
  bool is_exponential = false;
  /// The certificate is divided by this too, where the loss is so steep that rounding would exceed
  /// the tolerance.
  double steepness = 1;
  /// Whether Newton's quadratic is the loss itself.
  bool is_least_squares = false;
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
  /// For all replicates: each entry's bounds, which may be infinite, and the penalty's groups.
  const double* lower;
  const double* upper;
  TermGroups groups = {};
  /// For an exponential loss, and else null: about each entry's largest size on any row.
  const double* reach = nullptr;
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
        null_intercepts_(scalings.null_intercepts.column(replicate)),
        typical_(scalings.typical),
        lower_(scalings.lower),
        upper_(scalings.upper),
        groups_(scalings.groups),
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
    return {penalty_at(lambda_, ridge_[j]), penalty_at(lambda_, lasso_[j]), lower_[j], upper_[j]};
  }
  /// With groups, penalty() still gives an entry's weights, but its L1 part is not |b|.
  GLMSWEEP_DEVICE bool has_groups() const { return groups_.count > 0; }
  GLMSWEEP_DEVICE GroupedModel grouped() const {
    return {groups_, width(), outputs_, shares_, sd_, lasso_, lambda_};
  }
  /// Whether the optimum of softmax has this entry sum to 0 over the classes.
  GLMSWEEP_DEVICE bool sums_to_zero(Index j) const {
    return penalty(j).is_smooth() | groups_.spans_outputs;
  }
  /// Entry e of the model with no terms, or with the least that the bounds allow.
  GLMSWEEP_DEVICE double null_entry(Index e, Index j) const {
    const bool is_used = is_free(j) && shares_[e / width()] > 0;
    return j == terms_ ? null_intercepts_[e / width()] : is_used ? penalty(j).within_bounds(0) : 0;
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

  /// f(group, its number) for each group, and the sum of that.
  template <class Team, class F>
  GLMSWEEP_DEVICE void for_each_group(Team& team, F f) const {
    const GroupedModel model = grouped();
    team.for_each(model.size(), [&](Index g) { f(Group(model, g), g); });
  }
  template <class Team, class F>
  GLMSWEEP_DEVICE double sum_groups(Team& team, F f) const {
    const GroupedModel model = grouped();
    return team.sum(model.size(), [&](Index g) { return f(Group(model, g), g); });
  }
  /// centred(), as a function of (e, j) for a Group.
  GLMSWEEP_DEVICE auto centred(const double* gradient) const {
    return [this, gradient](Index e, Index j) { return centred(gradient + (e - j), j); };
  }

  /// The objective's change from `from` to to(e), if its smooth part were linear with this
  /// gradient.
  template <class Team, class To>
  GLMSWEEP_DEVICE double linear_change(Team& team, const double* gradient, const double* from,
                                       To to) const {
    const auto of_smooth = [&](Index e, Index) { return gradient[e] * (to(e) - from[e]); };
    if (has_groups()) {
      return sum(team, of_smooth) +
             sum_groups(team, [&](const Group& group, Index) { return group.change(from, to); });
    }
    return sum(team, [&](Index e, Index j) {
      return of_smooth(e, j) + penalty(j).nonsmooth_change(from[e], to(e));
    });
  }

  /// Turns the sums of a pass at `beta` into the gradient of the objective's smooth part, in place.
  template <class Team>
  GLMSWEEP_DEVICE Measure measure(Team& team, const double* beta, double* pass) const {
    const double* losses = pass + outputs_ * width();
    const double per_weight = 1 / scalars_.weight;
    const double of_entries = has_groups() ? 0 : 1;
    double penalties = sum(team, [&](Index e, Index j) {
      const TermPenalty own = penalty(j);
      const double b = beta[e];
      const double slope = pass[e] * per_weight + own.ridge * b;
      pass[e] = is_free(j) ? slope : 0;
      return TermPenalty{own.ridge, of_entries * own.lasso}.value(b);
    });
    if (has_groups())
      penalties +=
          lambda_ * sum_groups(team, [&](const Group& group, Index) { return group.norm(beta); });
    const double loss = losses[kTrainLoss] / scalars_.weight;
    // A log-loss's curvature is at most the loss.
    const double of_loss =
        scalars_.has_classes ? lesser(scalars_.null_curvature, loss) : scalars_.null_curvature;
    const double y_sd = scalars_.target_sd;
    const Violations found = has_groups() ? measure_groups(team, beta, pass, of_loss)
                                          : measure_entries(team, beta, pass, of_loss);
    double largest = found.largest;
    const double decrease = square(y_sd) * found.decrease;
    // max() drops NaN, but whatever makes the gradient NaN spoils the objective too.
    if (!(loss + penalties < kInfinity)) largest = kInfinity;
    const double scale = settling_scale(loss, penalties, scalars_.null_loss) *
                         (scalars_.is_exponential ? overfit_caution(loss, scalars_.null_loss) : 1);
    // Every row is then on its own class's side, so with no penalty there is no optimum to reach.
    const bool is_separated = scalars_.has_classes && penalties == 0 &&
                              losses[kTrainLoss] < log(2.0) &&
                              loss < kSeparatedShare * scalars_.null_loss;
    return {.objective = loss + penalties,
            .kkt = largest / scalars_.steepness,
            .train_loss = losses[kTrainLoss],
            .test_loss = losses[kTestLoss],
            .unsettled = is_separated || decrease == 0 ? 0 : decrease / scale,
            .scale = scale,
            .min_unsettled = min_share(found.largest_ratio, static_cast<double>(width()),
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
    const auto fails = [&](Index j, double slope) {
      const double allowed = kMargin * tolerance * sqrt(square(typical_[j]) + penalty(j).ridge);
      return fabs(slope) > greater(allowed, kRounding * sd_[j]) ? 1.0 : 0.0;
    };
    if (!has_groups()) {
      return 0 == sum(team, [&](Index e, Index j) {
               return fails(j, penalty(j).violation(beta[e], gradient[e]));
             });
    }
    return 0 == sum_groups(team, [&](const Group& group, Index) {
             double count = 0;
             group.violations(
                 beta, [&](Index e, Index) { return gradient[e]; },
                 [&](Index, Index j, double slope) { count += fails(j, slope); });
             return count;
           });
  }

  /// point - out minimises the penalty plus a quadratic with this gradient, in which the loss of
  /// output k has curvature(k) in every standardised direction.
  template <class Team, class Curvature>
  GLMSWEEP_DEVICE void proximal_step(Team& team, Curvature curvature, const double* point,
                                     const double* gradient, double* out) const {
    team.for_each(entries(), [&](Index j, Index k) {
      const double step = penalty(j).proximal_step(
          point[place(j, k)], centred(gradient + place(0, k), j), 1 / diagonal(j, curvature(k)));
      out[place(j, k)] = is_free(j) && share(k) > 0 ? step : 0;
    });
    for_each_group(team, [&](const Group& group, Index) {
      group.proximal_step(
          point, centred(gradient),
          [&](Index e, Index j) { return diagonal(j, curvature(e / width())); },
          [&](Index e, Index, double step) { out[e] = -step; });
    });
    for (Index k = 0; k < outputs_; ++k) {
      if (share(k) == 0) continue;
      const double moved_mean =
          team.sum(terms_, [&](Index j) { return mean_[j] * out[place(j, k)]; });
      team.once(
          [&] { out[place(terms_, k)] = gradient[place(terms_, k)] / curvature(k) - moved_mean; });
    }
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

  /// For terms and a target of unit spread: the largest KKT violation, its largest ratio to the
  /// penalty's slope, and the sum of decrease_bound().
  struct Violations {
    double largest;
    double largest_ratio;
    double decrease;
  };

  /// `body(use)` is a loop's body over `range`, which gives use() a violation's size and its
  /// penalty.
  template <class Team, class Range, class Body>
  GLMSWEEP_DEVICE static Violations reduce(Team& team, Range range, Body body, double of_loss) {
    return {team.max(range, body([](double slope, TermPenalty) { return slope; })),
            team.max(range, body([=](double slope, TermPenalty own) {
                       const double of_penalty = own.curvature_at(1);
                       const double ratio = beyond_rounding(slope, of_loss) / of_penalty;
                       return of_penalty > 0 ? ratio : 0;
                     })),
            team.sum(range, body([=](double slope, TermPenalty own) {
                       return decrease_bound(slope, own, of_loss);
                     }))};
  }

  /// Each loop computes first and selects last, so that it vectorises.
  template <class Team>
  GLMSWEEP_DEVICE Violations measure_entries(Team& team, const double* beta, const double* gradient,
                                             double of_loss) const {
    const double per_y_sd = 1 / scalars_.target_sd;
    const auto body = [&](auto use) {
      return [=, *this](Index j, Index k) {
        const TermPenalty own = penalty(j);
        const double per_sd = 1 / sd_[j];
        const double slope = own.violation(beta[place(j, k)], centred(gradient + place(0, k), j));
        const double value =
            use(fabs(slope) * per_sd * per_y_sd, own.standardised(per_sd, per_y_sd));
        return is_free(j) ? value : 0;
      };
    };
    return reduce(team, entries(), body, of_loss);
  }

  /// A group counts as one entry, with its violations' Euclidean norm and its weakest penalty.
  template <class Team>
  GLMSWEEP_DEVICE Violations measure_groups(Team& team, const double* beta, const double* gradient,
                                            double of_loss) const {
    const double per_y_sd = 1 / scalars_.target_sd;
    const GroupedModel model = grouped();
    const auto body = [&](auto use) {
      return [&, use](Index g) {
        double squares = 0;
        TermPenalty weakest{kInfinity, kInfinity};
        Group(model, g).violations(beta, centred(gradient), [&](Index, Index j, double slope) {
          if (slope == 0) return;
          const double per_sd = 1 / sd_[j];
          const TermPenalty own = penalty(j).standardised(per_sd, per_y_sd);
          squares += square(slope * per_sd);
          weakest = {lesser(weakest.ridge, own.ridge), lesser(weakest.lasso, own.lasso)};
        });
        return squares == 0 ? 0 : use(sqrt(squares) * per_y_sd, weakest);
      };
    };
    return reduce(team, model.size(), body, of_loss);
  }

  Index terms_;
  Index outputs_;
  const double* mean_;
  const double* sd_;
  const double* step_sd_;
  const double* ridge_;
  const double* lasso_;
  const double* shares_;
  const double* null_intercepts_;
  const double* typical_;
  const double* lower_;
  const double* upper_;
  TermGroups groups_;
  ReplicateScalars scalars_;
  double lambda_;
};

}  // namespace glmsweep::detail
