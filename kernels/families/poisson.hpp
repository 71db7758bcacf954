// loss = mu - y - y log(mu / y), with mu = exp(z).
#pragma once

#include "kernels/families/log_link.hpp"

namespace glmsweep::detail {

struct Poisson {
  template <class Real>
  GLMSWEEP_ANYWHERE static RowFit<Real> fit(Real y, Real log_y, Real z) {
    const Real mu = std::exp(z);
    return {exp_excess(mu, y, z - log_y), mu - y};
  }
  GLMSWEEP_ANYWHERE static double curvature(double /*y*/, double z) { return exp(z); }
};

}  // namespace glmsweep::detail
