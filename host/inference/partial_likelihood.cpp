// Cox's partial likelihood, in the notation of kernels/ops/iterative/cox.hpp.
//
// Each event k has a denominator S_k, which is a sum of the risks r_j, and a hazard h_k. For a
// vector v over the rows, let m_k be the mean of v under the risks in S_k. Let H_j be the sum of
// the hazards that row j is exposed to, and M_j the same sum of h_k m_k. Then:
//
//     the Hessian's product with v is   r_j (H_j v_j - M_j)
//     row j's score along v is          that, less w_j (v_j - the mean m_k of its time) for an
//     event
//
// These scores are Lin and Wei's score residuals, times the weights.
#include <algorithm>
#include <cmath>

#include "host/inference/likelihood.hpp"

namespace glmsweep::detail::inference {
namespace {

class PartialLikelihood final : public Likelihood {
 public:
  explicit PartialLikelihood(const Problem& problem)
      : target_(problem.target()),
        rows_(fitted_rows(problem.partition)),
        sorted_(target_, rows_),
        is_efron_(target_.spec().parameter > 0),
        risks_(rows_.size()) {
    for (const Index place : sorted_.order) weights_.push_back(target_.weight(rows_[place]));
  }

  double move_to(const HostMatrix& z) override {
    const std::vector<double> predictors = relative_predictors(z);
    for (Index i = 0; i < rows(); ++i) risks_[i] = weights_[i] * std::exp(predictors[i]);
    denominators_ = sum_risk_sets(risks_);

    hazards_.assign(rows_.size(), 0);
    loss_ = event_weight_ = 0;
    for (const EventTime& time : sorted_.times) {
      const double mean_weight = mean_over_events(time, weights_);
      for (Index k = time.first_event; k < time.end; ++k) {
        hazards_[k] = mean_weight / denominators_[k];
        loss_ += mean_weight * std::log(denominators_[k]) - weights_[k] * predictors[k];
        event_weight_ += weights_[k];
      }
    }
    exposures_ = sum_exposures(hazards_);

    HostMatrix& derivatives = new_residuals(rows());
    for (const EventTime& time : sorted_.times) {
      for (Index i = time.begin; i < time.end; ++i) {
        derivatives(sorted_.order[i], 0) =
            risks_[i] * exposures_[i] - (i >= time.first_event ? weights_[i] : 0);
      }
    }
    return loss_;
  }

  HostMatrix observed_information(const TermBasis& basis) const override {
    return basis.quadratic_form(
        [&](std::span<double> v) { multiply_by_hessian(v, risk_means(v)); });
  }

  void add_scores(Index /*output*/, std::span<const double> direction,
                  std::span<double> scores) const override {
    const std::vector<double> means = risk_means(direction);
    std::vector<double> products(direction.begin(), direction.end());
    multiply_by_hessian(products, means);
    for (const EventTime& time : sorted_.times) {
      const double expected = mean_over_events(time, means);
      for (Index i = time.begin; i < time.end; ++i) {
        const Index place = sorted_.order[i];
        scores[place] += products[place];
        if (i >= time.first_event) scores[place] -= weights_[i] * (direction[place] - expected);
      }
    }
  }

  /// The weights are inside the denominators too.
  double log_likelihood(double precision) const override {
    return -precision * (loss_ + event_weight_ * std::log(precision));
  }

 private:
  Index rows() const { return std::ssize(rows_); }

  /// Sorted, with the offsets, and less the largest of their stratum, so that no risk overflows.
  std::vector<double> relative_predictors(const HostMatrix& z) const {
    std::vector<double> predictors;
    for (const Index place : sorted_.order)
      predictors.push_back(z(place, 0) +
                           (target_.has_offsets() ? target_.offset(rows_[place]) : 0));
    for (Index t = 0; t < std::ssize(sorted_.times); t = sorted_.times[t].stratum_last + 1) {
      const std::span stratum(
          predictors.begin() + sorted_.times[t].begin,
          predictors.begin() + sorted_.times[sorted_.times[t].stratum_last].end);
      const double top = std::ranges::max(stratum);
      for (double& value : stratum) value = std::max(value - top, ScanRisks<double>::kMinLogRisk);
    }
    return predictors;
  }

  /// f_k: how much of its time's events counts in the denominator of event k.
  double tied_share(const EventTime& time, Index k) const {
    if (!is_efron_) return 1;
    return static_cast<double>(k + 1 - time.first_event) /
           static_cast<double>(time.end - time.first_event);
  }

  static double mean_over_events(const EventTime& time, const std::vector<double>& values) {
    double sum = 0;
    for (Index k = time.first_event; k < time.end; ++k) sum += values[k];
    return sum / static_cast<double>(std::max<Index>(time.end - time.first_event, 1));
  }

  /// For each event, the sum of the rows' values over its risk set. It is 0 for the other rows.
  std::vector<double> sum_risk_sets(const std::vector<double>& values) const {
    std::vector<double> sums(values.size());
    double others = 0;
    for (Index t = 0; t < std::ssize(sorted_.times); ++t) {
      const EventTime& time = sorted_.times[t];
      if (t == time.stratum_first) others = 0;
      double tied = 0;
      for (Index i = time.begin; i < time.end; ++i)
        (i < time.first_event ? others : tied) += values[i];
      for (Index k = time.first_event; k < time.end; ++k)
        sums[k] = others + tied_share(time, k) * tied;
      others += tied;
    }
    return sums;
  }

  /// The transpose of that: for each row, the sum of the events' values that it is exposed to.
  std::vector<double> sum_exposures(const std::vector<double>& values) const {
    std::vector<double> sums(values.size());
    double earlier = 0;
    for (Index t = std::ssize(sorted_.times) - 1; t >= 0; --t) {
      const EventTime& time = sorted_.times[t];
      if (t == time.stratum_last) earlier = 0;
      double whole = 0;
      double tied = 0;
      for (Index k = time.first_event; k < time.end; ++k) {
        whole += values[k];
        tied += tied_share(time, k) * values[k];
      }
      for (Index i = time.begin; i < time.end; ++i)
        sums[i] = earlier + (i < time.first_event ? whole : tied);
      earlier += whole;
    }
    return sums;
  }

  /// m_k, for a v in the design matrix's order.
  std::vector<double> risk_means(std::span<const double> v) const {
    std::vector<double> weighed = risks_;
    for (Index i = 0; i < rows(); ++i) weighed[i] *= v[sorted_.order[i]];
    std::vector<double> means = sum_risk_sets(weighed);
    for (Index k = 0; k < rows(); ++k) {
      if (denominators_[k] > 0) means[k] /= denominators_[k];
    }
    return means;
  }

  /// In place. `means` is risk_means(v).
  void multiply_by_hessian(std::span<double> v, std::vector<double> means) const {
    for (Index k = 0; k < rows(); ++k) means[k] *= hazards_[k];
    const std::vector<double> exposed = sum_exposures(means);
    for (Index i = 0; i < rows(); ++i) {
      double& entry = v[sorted_.order[i]];
      entry = risks_[i] * (exposures_[i] * entry - exposed[i]);
    }
  }

  const Target& target_;
  std::span<const Index> rows_;
  SortedTimes sorted_;
  bool is_efron_;
  double loss_ = 0;
  double event_weight_ = 0;
  /// These are in the sorted order: w, r, S, h and H. S and h are 0 for a censored row.
  std::vector<double> weights_;
  std::vector<double> risks_;
  std::vector<double> denominators_;
  std::vector<double> hazards_;
  std::vector<double> exposures_;
};

}  // namespace

std::unique_ptr<Likelihood> make_partial_likelihood(const Problem& problem) {
  return std::make_unique<PartialLikelihood>(problem);
}

}  // namespace glmsweep::detail::inference
