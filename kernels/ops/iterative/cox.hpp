// Cox's partial likelihood, which takes the place of a pointwise loss between Z = X W and X' R.
//
// Row j has the risk r_j = w_j exp(z_j). Take a time with d events, whose weights sum to W and
// risks to D, and let R be the risk of the other rows that last until then. Its events k = 1 .. d
// have the denominators S_k = R + f_k D, where f_k is k / d by Efron's rule and 1 by Breslow's. The
// time adds half its deviance to the loss:
//
//     (W / d) sum_k log(S_k / (f_k W))  -  the events' sum of w z.
//
// Each k adds the hazard h_k = W / (d S_k) to the rows in R, and f_k h_k to the events. With H_j
// the total hazard of row j, the derivative in z_j is r_j H_j, less w_j for an event.
//
// So the sums S run from late times to early ones, and the hazards run back. The derivative of each
// sum along a direction v is carried beside it, which gives the Hessian's product with v.
#pragma once

#include "kernels/ops/core/running_sums.hpp"
#include "kernels/ops/iterative/model_objective.hpp"

namespace glmsweep::detail {

/// The sorted rows [begin, end) join the risk set at one time, and those from `first_event` on have
/// their event then. A stratum's last time may have no events.
struct EventTime {
  Index begin;
  Index first_event;
  Index end;
  /// The first and the last time of its stratum.
  Index stratum_first;
  Index stratum_last;
};

/// The rows by stratum and then from late to early, with the censored ones first at each time.
struct RiskSets {
  const Index* order;
  const EventTime* times;
  Index time_count;
  bool is_efron;
};

/// A sum, and its derivative along the direction.
struct RiskSum {
  double value;
  double change;

  GLMSWEEP_DEVICE RiskSum& operator+=(const RiskSum& other) {
    value += other.value;
    change += other.change;
    return *this;
  }
};

/// What ScanRisks leaves in z. Each is 0 on the rows that do not train.
enum class RiskOutput {
  /// The derivatives of the summed loss.
  residuals,
  /// r H over the training weight. As a diagonal matrix, it bounds the mean loss's Hessian in z.
  curvatures,
  /// That Hessian itself, times the direction that z holds.
  products,
};

/// An item takes every `teams`-th model, with scratch of its own.
template <class Real>
struct ScanRisks {
  enum RowScratch : Index { kPredictor, kRisk, kDirection, kRatio, kWeight, kRowColumns };
  enum TimeScratch : Index { kAtRisk, kHazard, kOwnHazard, kTimeColumns };

  RiskSets sets;
  RiskOutput output;
  /// All rows, with a column for each model.
  Matrix<Real> z;
  const Index* replicate_of;
  const Replicate* replicates;
  /// For residuals: it gets each model's sums of LossEntry. The held-out loss is what the held-out
  /// rows add to the loss of the training rows.
  Mat sums = {};
  /// For the other two outputs.
  const ReplicateScalars* scalars = nullptr;
  /// For products: model m has its linear predictors in column places[m].
  Matrix<Real> points = {};
  const Index* places = nullptr;
  Mats of_rows = {};
  Batch<RiskSum> of_times = {};

  /// Risks are relative to the largest, and none falls so low that its inverse could overflow.
  static constexpr double kMinLogRisk = -600;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    for (Index model = item; model < z.cols; model += of_rows.count)
      scan_model(team, model, of_rows[item], of_times[item]);
  }

  GLMSWEEP_DEVICE const Index* order_of(const Replicate& own) const {
    return own.risk_order != nullptr ? own.risk_order : sets.order;
  }

  template <class Team>
  GLMSWEEP_DEVICE void scan_model(Team& team, Index model, Mat rows, Matrix<RiskSum> times) const {
    const Replicate own = replicates[replicate_of[model]];
    const Index* order = order_of(own);
    const bool is_product = output == RiskOutput::products;
    Real* out = z.column(model);
    const Real* point = is_product ? points.column(places[model]) : out;
    const auto predictor = [&](Index row) {
      return point[row] + (own.offset != nullptr ? own.offset[row] : 0.0);
    };
    const double anchor = predictor(own.rows.training_row(0));
    team.for_each(z.rows, [&](Index i) {
      const Index row = order[i];
      rows(i, kPredictor) = predictor(row) - anchor;
      rows(i, kDirection) = is_product ? out[row] : 0;
    });
    const bool is_scored =
        output == RiskOutput::residuals && own.rows.test_end > own.rows.test_begin;
    const double with_held_out =
        is_scored ? sum_risks(team, {0, 0, own.rows.end, own.rows.begin}, own, rows, times) : 0;
    const double loss = sum_risks(team, own.rows, own, rows, times);
    if (output == RiskOutput::residuals) {
      team.once([&] {
        sums(kTrainLoss, model) = loss;
        sums(kTestLoss, model) = is_scored ? with_held_out - loss : 0;
      });
    }

    const Index last = sets.time_count - 1;
    running_sums(
        team, sets.time_count, [&](Index k) -> RiskSum& { return times(last - k, kHazard); },
        [&](Index k) { return last - sets.times[last - k].stratum_last; });
    const double scale =
        output == RiskOutput::residuals ? 1 : 1 / scalars[replicate_of[model]].weight;
    team.for_each(sets.time_count, [&](Index t) {
      const EventTime time = sets.times[t];
      RiskSum of_events = times(t, kOwnHazard);
      if (t < time.stratum_last) of_events += times(t + 1, kHazard);
      for (Index i = time.begin; i < time.end; ++i) {
        const Index row = order[i];
        const bool is_event = i >= time.first_event;
        const RiskSum hazard = is_event ? of_events : times(t, kHazard);
        const double factor =
            is_product ? hazard.value * rows(i, kDirection) + hazard.change : hazard.value;
        const bool subtracts = output == RiskOutput::residuals && is_event && own.rows.trains(row);
        out[row] = static_cast<Real>(scale * (rows(i, kRisk) * factor) -
                                     (subtracts ? own.weight[row] : 0));
      }
    });
  }

  /// Sets the risks of the rows that train in `split`, and each time's hazards. Returns the loss if
  /// the output needs it.
  template <class Team>
  GLMSWEEP_DEVICE double sum_risks(Team& team, Split split, const Replicate& own, Mat rows,
                                   Matrix<RiskSum> times) const {
    const Index* order = order_of(own);
    const double* predictor = rows.column(kPredictor);
    double* risk = rows.column(kRisk);
    double* ratio = rows.column(kRatio);
    double* weight = rows.column(kWeight);
    const double* direction = rows.column(kDirection);
    team.for_each(z.rows, [&](Index i) {
      const double given = own.weight[order[i]];
      weight[i] = split.trains(order[i]) ? given : 0;
    });
    const double top = team.max(z.rows, [&](Index i) {
      const double value = predictor[i];
      return weight[i] > 0 ? value : 0;
    });
    team.for_each(z.rows, [&](Index i) {
      risk[i] = weight[i] * exp(lesser(greater(predictor[i] - top, kMinLogRisk), 0.0));
      ratio[i] = 1;
    });
    const auto add = [&](RiskSum sum, Index begin, Index end) {
      for (Index i = begin; i < end; ++i) sum += {risk[i], risk[i] * direction[i]};
      return sum;
    };
    team.for_each(sets.time_count, [&](Index t) {
      times(t, kAtRisk) = add({}, sets.times[t].begin, sets.times[t].end);
    });
    running_sums(
        team, sets.time_count, [&](Index t) -> RiskSum& { return times(t, kAtRisk); },
        [&](Index t) { return sets.times[t].stratum_first; });

    // Each event that counts gets S_k / (f_k W) as its ratio, and W / d in place of its weight.
    const double of_events = team.sum(sets.time_count, [&](Index t) {
      const EventTime time = sets.times[t];
      const RiskSum others = add(t > time.stratum_first ? times(t - 1, kAtRisk) : RiskSum{},
                                 time.begin, time.first_event);
      const RiskSum dying = add({}, time.first_event, time.end);
      double count = 0;
      double total = 0;
      double weighted = 0;
      for (Index i = time.first_event; i < time.end; ++i) {
        count += weight[i] > 0 ? 1 : 0;
        total += weight[i];
        weighted += weight[i] > 0 ? weight[i] * (predictor[i] - top) : 0;
      }
      RiskSum hazard{};
      RiskSum own_hazard{};
      double k = 0;
      for (Index i = time.first_event; i < time.end; ++i) {
        if (weight[i] == 0) continue;
        const double share = sets.is_efron && count > 1 ? ++k / count : 1;
        const double sum = others.value + share * dying.value;
        const double inverse = 1 / sum;
        weight[i] = count > 1 ? total / count : total;
        ratio[i] = sum / (share * total);
        const double added = weight[i] * inverse;
        const double change = -added * ((others.change + share * dying.change) * inverse);
        hazard += {added, change};
        own_hazard += {share * added, share * change};
      }
      times(t, kHazard) = hazard;
      times(t, kOwnHazard) = own_hazard;
      return weighted;
    });
    if (output != RiskOutput::residuals) return 0;
    return team.sum(z.rows, [&](Index i) { return weight[i] * log(ratio[i]); }) - of_events;
  }
};

}  // namespace glmsweep::detail
