// The penalty on one coefficient b: lasso |b| + ridge b^2 / 2, for b from `lower` to `upper`. The
// ridge part is smooth, so solvers add it to the loss's gradient. The other part is linear between
// its *kinks*, which are the bounds and, with an L1 penalty, 0. Solvers treat it through the
// functions below.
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

struct Interval {
  double low;
  double high;

  /// NaN stays NaN.
  GLMSWEEP_ANYWHERE double clamp(double x) const { return lesser(greater(x, low), high); }
  GLMSWEEP_ANYWHERE double end(double direction) const { return direction > 0 ? high : low; }
};

/// `gradient` is always that of the objective's smooth part.
struct TermPenalty {
  double ridge;
  double lasso;
  double lower = -kInfinity;
  double upper = kInfinity;

  GLMSWEEP_ANYWHERE bool is_smooth() const {
    return (lasso == 0) & (lower == -kInfinity) & (upper == kInfinity);
  }
  GLMSWEEP_ANYWHERE bool is_at_kink(double b) const {
    return ((lasso > 0) & (b == 0)) | (b <= lower) | (b >= upper);
  }
  /// The kinks on either hand of a b that has the sign of `side`.
  GLMSWEEP_ANYWHERE Interval piece(double side) const {
    return {((lasso > 0) & (side >= 0)) ? greater(lower, 0.0) : lower,
            ((lasso > 0) & (side <= 0)) ? lesser(upper, 0.0) : upper};
  }
  /// The first kink that b meets as it moves with the sign of `speed`.
  GLMSWEEP_ANYWHERE double next_kink(double b, double speed) const {
    return piece(b != 0 ? b : speed).end(speed);
  }
  GLMSWEEP_ANYWHERE double within_bounds(double b) const { return Interval{lower, upper}.clamp(b); }
  /// from + change within the bounds, and exactly on one that only rounding has kept it from.
  GLMSWEEP_ANYWHERE double land(double from, double change) const {
    constexpr double kRounding = 4e-16;
    const double b = from + change;
    const double reach = kRounding * (fabs(from) + fabs(b));
    return b - reach <= lower ? lower : b + reach >= upper ? upper : b;
  }
  GLMSWEEP_ANYWHERE double value(double b) const { return ridge * b * b / 2 + lasso * fabs(b); }
  GLMSWEEP_ANYWHERE double nonsmooth_change(double from, double to) const {
    return lasso * (fabs(to) - fabs(from));
  }
  /// The penalty on b sd / y_sd, over y_sd^2: that of a standardised term and target. It takes
  /// the inverses of the two spreads, and leaves out the bounds.
  GLMSWEEP_ANYWHERE TermPenalty standardised(double per_sd, double per_y_sd) const {
    return {ridge * per_sd * per_sd, lasso * per_sd * per_y_sd};
  }
  /// The curvature that gives the penalty's slope at a coefficient of this size.
  GLMSWEEP_ANYWHERE double curvature_at(double size) const { return ridge + lasso * (1 / size); }

  /// The proximal map: the b that minimises value(b) + rho (b - v)^2 / 2.
  GLMSWEEP_ANYWHERE double prox(double v, double rho) const {
    return within_bounds(soft_threshold(rho * v, lasso) / (rho + ridge));
  }
  /// What a proximal gradient step of this length subtracts from b.
  GLMSWEEP_ANYWHERE double proximal_step(double b, double gradient, double length) const {
    const double step = gradient * length;
    const double threshold = lasso * length;
    const double unbounded = fabs(b - step) <= threshold ? b : step + sign_of(b - step) * threshold;
    return Interval{b - upper, b - lower}.clamp(unbounded);
  }
  /// b within the bounds, or the kink at 0 if that lies between `near` and b.
  GLMSWEEP_ANYWHERE double stop_at_kink(double near, double b) const {
    return within_bounds(lasso > 0 && sign_of(near) != sign_of(b) ? 0 : b);
  }

  /// The KKT violation with its sign: the objective's subgradient of least size.
  GLMSWEEP_ANYWHERE double violation(double b, double gradient) const {
    const double at_zero = soft_threshold(gradient, lasso);
    const double elsewhere = gradient + copysign(lasso, b);
    const Interval allowed{b >= upper ? 0 : -kInfinity, b <= lower ? 0 : kInfinity};
    return allowed.clamp(b == 0 ? at_zero : elsewhere);
  }
  /// A coefficient of 0 is optimal while this is at most 1. At lambda 1 it is therefore the least
  /// lambda that keeps the term out. It is 0 if no lambda does.
  GLMSWEEP_ANYWHERE double kkt_ratio(double gradient) const {
    const double ratio = fabs(gradient) / lasso;
    const bool has_room = ((gradient < 0) & (upper > 0)) | ((gradient > 0) & (lower < 0));
    return ((lasso > 0) & has_room) ? ratio : 0;
  }
};

}  // namespace glmsweep::detail
