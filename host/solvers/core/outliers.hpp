// Terms whose deviation comes from a few far rows, such as missing-value codes. Dividing by that
// deviation shrinks the gradient on all other rows, so a fit can meet the certificate while it
// still ignores the term. The solvers use the spread of those other rows to go on from there.
#pragma once

#include "host/solvers/core/scaling.hpp"

namespace glmsweep::detail {

struct OutlyingTerm {
  /// A term is outlying if its deviation is more than this many times its typical rows' spread.
  static constexpr double kMinExcess = 100;

  Index term;
  /// The median (0 without an intercept), and the median distance from it that is more than
  /// rounding.
  double centre;
  double spread;
};

/// In the order of the terms, from a sample of evenly spaced rows.
std::vector<OutlyingTerm> find_outlying_terms(const Problem& problem, const Scaling& full_fit);

}  // namespace glmsweep::detail
