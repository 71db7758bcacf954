// What the families with the mean exp(z) share. Each gives half its unit deviance by
//
//     fit(y, log y, z)    with 0 in place of log 0
//     curvature(y, z)
//
// and LogLink makes a whole functor of that.
#pragma once

#include "kernels/families/family.hpp"

namespace glmsweep::detail {

/// scale (exp(r) - 1 - r), given scale exp(r). Each deviance is a sum of such parts, none of which
/// is negative. Near r = 0 the difference would cancel, so a series takes over.
template <class Real>
GLMSWEEP_ANYWHERE Real exp_excess(Real scaled_exp, Real scale, Real r) {
  const auto next = [r](Real rest, int k) { return 1 + r * (Real{1} / Real(k)) * rest; };
  const Real series = scale * r * r / 2 * next(next(next(next(next(next(1, 8), 7), 6), 5), 4), 3);
  const Real difference = scaled_exp - scale - scale * r;
  return ((std::fabs(r) < Real{0.0625}) & (scale > 0)) ? series : difference;
}

template <class Deviance>
struct LogLink {
  Deviance deviance;

  /// A trial step may go so far that exp(z) would overflow. Beyond this range the loss goes on
  /// along its tangent, so it stays finite and convex, and the line search can come back.
  template <class Real>
  GLMSWEEP_ANYWHERE static Real in_range(Real z) {
    constexpr Real kLimit = sizeof(Real) < sizeof(double) ? 50 : 300;
    return lesser(greater(z, -kLimit), kLimit);
  }

  template <class Real>
  GLMSWEEP_ANYWHERE RowFit<Real> fit(Real y, Real z) const {
    const Real near = in_range(z);
    const RowFit<Real> there = deviance.fit(y, std::log(y + (y > 0 ? Real{0} : Real{1})), near);
    return {there.loss + there.residual * (z - near), there.residual};
  }
  GLMSWEEP_ANYWHERE double curvature(double y, double z) const {
    return deviance.curvature(y, in_range(z));
  }
  GLMSWEEP_ANYWHERE static double mean(double z) { return exp(z); }
  static double link(double mean) { return log(mean); }
  static double null_mean(double mean, bool /*is_constant*/) {
    return mean > 0 ? mean : kAbsentProbability;
  }
};

}  // namespace glmsweep::detail
