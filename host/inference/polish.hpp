// Newton's method from the sweep's model to the optimum, in float64.
#pragma once

#include "host/inference/likelihood.hpp"

namespace glmsweep::detail::inference {

/// The inverse of an information matrix H.
class InverseInformation {
 public:
  /// Null if H is singular to within rounding, against its own largest eigenvalue or against
  /// `usual`, which is the summed curvature of the model with no terms.
  static std::shared_ptr<const InverseInformation> of(Backend& backend, const HostMatrix& h,
                                                      double usual);

  /// H^-1 A
  HostMatrix solve(Backend& backend, const HostMatrix& a) const;
  /// sqrt(a' H^-1 a), for each column a.
  std::vector<double> deviations(Backend& backend, const HostMatrix& a) const;

 private:
  /// H^-1 = root root'
  HostMatrix root_;
};

struct Polished {
  /// Standardised, with a column for each output.
  HostMatrix coefficients;
  /// The gradient of the summed loss in those.
  HostMatrix gradient;
  double loss = 0;
  bool has_moved = false;
  /// Of the observed information there. It is null if no optimum was found, and the members above
  /// are then those of the start.
  std::shared_ptr<const InverseInformation> inverse = {};

  /// About how far rounding can move a linear predictor.
  double rounding() const;
};

/// Leaves the likelihood at the result. `usual` is as above. A least-squares Hessian is the same
/// everywhere, so its inverse may be given as `known`.
Polished polish(const TermBasis& basis, Likelihood& likelihood, const HostMatrix& start,
                double usual, std::shared_ptr<const InverseInformation> known);

}  // namespace glmsweep::detail::inference
