// The penalty on one coefficient b: lasso |b| + ridge b^2 / 2. The ridge part is smooth, so solvers
// add it to the loss's gradient. They treat the other part through the functions below.
#pragma once

#include "kernels/portable.hpp"

namespace glmsweep::detail {

/// lambda * weight, kept finite for any lambda.
GLMSWEEP_ANYWHERE inline double penalty_at(double lambda, double weight) {
  return lesser(lambda * lesser(weight, 1e300), 1e300);
}

GLMSWEEP_ANYWHERE inline double sign_of(double x) { return x > 0 ? 1 : x < 0 ? -1 : 0; }

/// NaN stays NaN.
GLMSWEEP_ANYWHERE inline double soft_threshold(double x, double threshold) {
  return x - lesser(greater(x, -threshold), threshold);
}

/// `gradient` is always that of the objective's smooth part.
struct TermPenalty {
  double ridge;
  double lasso;

  GLMSWEEP_ANYWHERE bool is_smooth() const { return lasso == 0; }
  GLMSWEEP_ANYWHERE double value(double b) const { return ridge * b * b / 2 + lasso * fabs(b); }
  GLMSWEEP_ANYWHERE double nonsmooth_change(double from, double to) const {
    return lasso * (fabs(to) - fabs(from));
  }
  /// The penalty on b sd / y_sd, over y_sd^2: that of a standardised term and target. It takes
  /// the inverses of the two spreads.
  GLMSWEEP_ANYWHERE TermPenalty standardised(double per_sd, double per_y_sd) const {
    return {ridge * per_sd * per_sd, lasso * per_sd * per_y_sd};
  }
  /// The curvature that gives the penalty's slope at a coefficient of this size.
  GLMSWEEP_ANYWHERE double curvature_at(double size) const { return ridge + lasso * (1 / size); }

  /// The proximal map: the b that minimises value(b) + rho (b - v)^2 / 2.
  GLMSWEEP_ANYWHERE double prox(double v, double rho) const {
    return soft_threshold(rho * v, lasso) / (rho + ridge);
  }
  /// What a proximal gradient step of this length subtracts from b.
  GLMSWEEP_ANYWHERE double proximal_step(double b, double gradient, double length) const {
    const double step = gradient * length;
    const double threshold = lasso * length;
    return fabs(b - step) <= threshold ? b : step + sign_of(b - step) * threshold;
  }
  /// b, or the kink at 0 if that lies between `near` and b.
  GLMSWEEP_ANYWHERE double stop_at_kink(double near, double b) const {
    return lasso > 0 && sign_of(near) != sign_of(b) ? 0 : b;
  }

  /// The KKT violation with its sign: the objective's subgradient of least size.
  GLMSWEEP_ANYWHERE double violation(double b, double gradient) const {
    const double at_zero = soft_threshold(gradient, lasso);
    const double elsewhere = gradient + copysign(lasso, b);
    return b == 0 ? at_zero : elsewhere;
  }
  /// A coefficient of 0 is optimal while this is at most 1. At lambda 1 it is therefore the least
  /// lambda that keeps the term out. It is 0 if no lambda does.
  GLMSWEEP_ANYWHERE double kkt_ratio(double gradient) const {
    const double ratio = fabs(gradient) / lasso;
    return lasso > 0 ? ratio : 0;
  }
};

}  // namespace glmsweep::detail
