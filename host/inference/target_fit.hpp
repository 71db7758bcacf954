// From one target's chosen model to its polished coefficients, standard errors and likelihood.
#pragma once

#include "host/inference/polish.hpp"
#include "host/inference/sandwich.hpp"

namespace glmsweep::detail::inference {

struct TargetFit {
  /// [outputs, 1 + kept terms], as in Model.
  std::vector<double> coefficients;
  /// The same shape. For softmax they are the errors of each class less the first. An error is NaN
  /// if the data do not determine its coefficient, or if there is no optimum.
  std::vector<double> errors = {};
  bool has_moved = false;
  bool has_optimum = false;
  /// Whether the errors come from residuals that are only rounding.
  bool is_exact = false;
  /// The places, in one output, of coefficients whose robust error is suspiciously small.
  std::vector<Index> understated = {};
  /// The certificate of those coefficients.
  double kkt = 0;
  double dispersion = 0;
  double log_likelihood = 0;
};

/// What the targets whose models have the same terms share.
class TargetFitter {
 public:
  /// On the first `terms` kept terms. Throws InputError if there are too few rows for them, and
  /// DeviceError if there is too little memory.
  TargetFitter(const Problem& problem, Index terms, const Clusters& clusters);

  /// The coefficients that the data determine, over the outputs of one target.
  Index rank() const { return outputs_ * basis_.size(); }
  Index residual_df() const { return rows_ - rank(); }
  double condition() const { return basis_.condition(); }
  /// The places in [intercept, kept terms...] that vary but are collinear with others.
  std::span<const Index> collinear() const { return collinear_; }

  /// `model` is the sweep's, with the shape of TargetFit::coefficients.
  TargetFit fit(Index target, std::vector<double> model);

 private:
  const Problem& problem() const { return design_.problem(); }
  const Scaling& scaling() const { return basis_.x().scaling(); }
  /// Returns design_.
  const Design& checked_design() const;
  void list_estimates();

  /// From a model in the data's units to the likelihood's standardised outputs, and back. `centre`
  /// is what the likelihood subtracts from y.
  HostMatrix standardise(std::span<const double> model, double centre) const;
  void unstandardise(const HostMatrix& coefficients, double centre, std::span<double> model) const;

  /// For each column of combinations_. The first is at a dispersion of 1, under the solvers'
  /// weights.
  std::vector<double> classical_errors(const Likelihood& likelihood, const Polished& optimum);
  std::vector<double> robust_errors(const Likelihood& likelihood, const Polished& optimum) const;
  void check_robust_errors(const Polished& optimum, std::span<const double> errors,
                           TargetFit& fit) const;

  const Clusters& clusters_;
  /// Of all ranks.
  Index rows_;
  /// Of the likelihood.
  Index outputs_;
  Design design_;
  TermBasis basis_;
  std::vector<Index> collinear_;
  /// The places in [intercept, kept terms...] that the data determine. For each of them in each
  /// output, a column of combinations_ gives its standardised size from the basis's coordinates.
  std::vector<Index> determined_;
  HostMatrix combinations_;
  /// For least squares, these two are the same for every target.
  std::shared_ptr<const InverseInformation> shared_inverse_;
  std::vector<double> shared_errors_;
};

}  // namespace glmsweep::detail::inference
