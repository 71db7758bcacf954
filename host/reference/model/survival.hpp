// Cox's partial likelihood for the reference solver, by one walk through the times each way.
#pragma once

#include "host/reference/model/linear_algebra.hpp"

namespace glmsweep::reference {

struct Subject {
  double stratum;
  double time;
  bool has_event;
  double weight;
};

class PartialLikelihood {
 public:
  PartialLikelihood() = default;
  PartialLikelihood(std::vector<Subject> subjects, bool is_efron);

  /// Returns half the deviance at these linear predictors, and replaces them by its derivatives.
  double evaluate(std::span<double> z) const;

 private:
  double evaluate_stratum(std::span<const std::vector<Index>> times, std::span<double> z) const;

  std::vector<Subject> subjects_;
  bool is_efron_ = false;
  /// The subjects of each time of each stratum, from early to late.
  std::vector<std::vector<std::vector<Index>>> strata_;
};

}  // namespace glmsweep::reference
