// The SVD of a split's standardised terms, from the factor of its rows.
#pragma once

#include <algorithm>

#include "host/solvers/core/scaling.hpp"

namespace glmsweep::detail {

/// The singular values in descending order, 0 where rank is lost, and a right singular vector for
/// each.
struct Spectrum {
  std::vector<double> values;
  std::vector<double> vectors;

  Index rank() const { return std::ssize(values) - std::ranges::count(values, 0.0); }
};

class SingularSystem {
 public:
  /// `factor` is from SplitFactors, and `targets` are those of its rows that belong to targets.
  SingularSystem(Backend& backend, Mat factor, Mat targets, Index terms, const Scaling& scaling);

  /// A target's standardised ridge coefficients, one lambda after another.
  std::vector<double> solve(std::span<const double> lambdas, Index target = 0) const;
  const Spectrum& spectrum() const { return spectrum_; }

 private:
  Backend& backend_;
  Matrices vectors_;
  Spectrum spectrum_;
  std::vector<double> projections_;
};

}  // namespace glmsweep::detail
