// The form of a path's penalty: lambda sum_j f_j (a |b_j| + (1 - a) b_j^2 / 2), with l1-ratio a and
// penalty factors f. Its arithmetic on one coefficient is in kernels/ops/core/penalty.hpp.
#pragma once

#include <span>
#include <vector>

#include "glmsweep/api.hpp"

namespace glmsweep::detail {

struct Penalty {
  double l1_ratio = 0;
  /// A factor for each term, or none if all are 1.
  std::vector<double> factors = {};

  /// Whether it is a sum of squares. Least squares with such a penalty is a linear system.
  bool is_quadratic() const { return l1_ratio == 0; }
  /// Whether it holds coefficients at exactly 0, and all of them above some finite lambda.
  bool selects_terms() const { return l1_ratio > 0; }
  bool has_ridge() const { return l1_ratio < 1; }

  double factor(Index term) const { return factors.empty() ? 1 : factors[term]; }
  double ridge_weight(Index term) const { return (1 - l1_ratio) * factor(term); }
  double lasso_weight(Index term) const { return l1_ratio * factor(term); }

  std::vector<Index> unpenalised_terms() const {
    std::vector<Index> terms;
    for (Index j = 0; j < std::ssize(factors); ++j) {
      if (factors[j] == 0) terms.push_back(j);
    }
    return terms;
  }

  Penalty on_terms(std::span<const Index> kept) const {
    Penalty other{l1_ratio};
    for (const Index term : kept) other.factors.push_back(factor(term));
    return other;
  }
};

}  // namespace glmsweep::detail
