// loss = log(1 + exp(-margin)), with margin = z for y = 1 and -z for y = 0.
// Everything is formed from exp(-|z|), which never overflows and keeps the tails accurate.
#pragma once

#include "kernels/families/family.hpp"

namespace glmsweep::detail {

struct Binomial {
  template <class Real>
  GLMSWEEP_ANYWHERE static RowFit<Real> fit(Real y, Real z) {
    const Real sign = 2 * y - 1;
    const Real margin = sign * z;
    const Real e = std::exp(-std::fabs(z));
    const Real sum = 1 + e;
    const Real inverse = 1 / sum;
    // log1p(e), from the log that every vector library has and the rounding error of 1 + e.
    const Real log1p_e = std::log(sum) + (e - (sum - 1)) * inverse;
    const Real wrong = (margin > 0 ? e : 1) * inverse;
    return {log1p_e + greater(-margin, Real{0}), -sign * wrong};
  }

  GLMSWEEP_ANYWHERE static double curvature(double /*y*/, double z) {
    const double e = exp(-fabs(z));
    return e / square(1 + e);
  }

  GLMSWEEP_ANYWHERE static double mean(double z) {
    const double e = exp(-fabs(z));
    return (z > 0 ? 1 : e) / (1 + e);
  }
  static double link(double mean) { return log(mean / (1 - mean)); }

  static double null_mean(double mean, bool is_constant) {
    return is_constant ? lesser(greater(mean, kAbsentProbability), 1 - kAbsentProbability)
                       : lesser(greater(mean, 1e-300), 1 - 1e-16);
  }
};

}  // namespace glmsweep::detail
