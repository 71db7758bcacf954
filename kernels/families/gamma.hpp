// loss = y / mu - 1 - log(y / mu), with mu = exp(z).
#pragma once

#include "kernels/families/log_link.hpp"

namespace glmsweep::detail {

struct Gamma {
  template <class Real>
  GLMSWEEP_ANYWHERE static RowFit<Real> fit(Real y, Real log_y, Real z) {
    const Real ratio = y * std::exp(-z);
    return {exp_excess(ratio, Real{1}, log_y - z), 1 - ratio};
  }
  GLMSWEEP_ANYWHERE static double curvature(double y, double z) { return y * exp(-z); }
};

}  // namespace glmsweep::detail
