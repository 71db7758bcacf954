// loss = (z - y)^2 / 2
#pragma once

#include "kernels/families/family.hpp"

namespace glmsweep::detail {

struct Gaussian {
  template <class Real>
  GLMSWEEP_DEVICE static RowFit<Real> fit(Real y, Real z) {
    return {(z - y) * (z - y) / 2, z - y};
  }
  GLMSWEEP_DEVICE static double curvature(double /*y*/, double /*z*/) { return 1; }
  GLMSWEEP_ANYWHERE static double mean(double z) { return z; }
  static double link(double mean) { return mean; }
  static double null_mean(double mean, bool /*is_constant*/) { return mean; }
};

}  // namespace glmsweep::detail
