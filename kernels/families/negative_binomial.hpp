// loss = (y + theta) log q - y log(mu / y), with mu = exp(z) and q = (mu + theta) / (y + theta).
// Those two terms nearly cancel, so it is computed as two parts that are not negative.
#pragma once

#include "kernels/families/log_link.hpp"

namespace glmsweep::detail {

struct NegativeBinomial {
  double theta;

  template <class Real>
  GLMSWEEP_ANYWHERE RowFit<Real> fit(Real y, Real log_y, Real z) const {
    const auto size = static_cast<Real>(theta);
    const Real mu = std::exp(z);
    const Real per_sum = 1 / (mu + size);
    const Real per_q = (y + size) * per_sum;
    const Real log_per_q = std::log(per_q);
    return {exp_excess(mu * per_q, y, z - log_y + log_per_q) +
                exp_excess(size * per_q, size, log_per_q),
            size * per_sum * (mu - y)};
  }
  GLMSWEEP_ANYWHERE double curvature(double y, double z) const {
    const double mu = exp(z);
    return mu / (mu + theta) * (theta / (mu + theta)) * (y + theta);
  }
};

}  // namespace glmsweep::detail
