// loss = mu^a / a + y mu^-b / b - y^a / (a b), with mu = exp(z), a = 2 - power and b = power - 1.
// The power lies strictly between 1 and 2.
#pragma once

#include "kernels/families/log_link.hpp"

namespace glmsweep::detail {

struct Tweedie {
  double power;

  template <class Real>
  GLMSWEEP_ANYWHERE RowFit<Real> fit(Real y, Real log_y, Real z) const {
    const auto a = static_cast<Real>(2 - power);
    const auto b = static_cast<Real>(power - 1);
    const Real rising = std::exp(a * z);
    const Real falling = y * std::exp(-b * z);
    const Real at_y = (y > 0 ? Real{1} : Real{0}) * std::exp(a * log_y);
    const Real r = z - log_y;
    return {exp_excess(rising, at_y, a * r) / a + exp_excess(falling, at_y, -b * r) / b,
            rising - falling};
  }
  GLMSWEEP_ANYWHERE double curvature(double y, double z) const {
    return (2 - power) * exp((2 - power) * z) + (power - 1) * y * exp((1 - power) * z);
  }
};

}  // namespace glmsweep::detail
