// Each family's loss for the reference solver, written apart from kernels/families to check it.
// Cox's is in survival.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "host/families/family_spec.hpp"

namespace glmsweep::reference {

/// A loss and its first two derivatives in the linear predictor.
struct RowLoss {
  double value;
  double slope;
  double curvature;
};

/// log(sum exp(z)) - z[y], in a form that cannot overflow and keeps the digits of a small loss.
inline double softmax_loss(double y, std::span<const double> z) {
  const auto top = std::ranges::max_element(z);
  double rest = 0;
  for (auto other = z.begin(); other != z.end(); ++other) {
    rest += other == top ? 0 : std::exp(*other - *top);
  }
  return (*top - z[static_cast<size_t>(y)]) + std::log1p(rest);
}

inline void softmax(std::span<double> z) {
  const double top = std::ranges::max(z);
  double total = 0;
  for (double& value : z) total += value = std::exp(value - top);
  for (double& value : z) value /= total;
}

/// Half the textbook's unit deviance, for a family with the mean exp(z). Its terms cancel, so it is
/// formed in extended precision.
inline RowLoss log_link_loss(detail::FamilySpec spec, long double y, long double z) {
  const long double mu = std::exp(z);
  const long double parameter = spec.parameter;
  const long double y_log_ratio = y > 0 ? y * (std::log(y) - z) : 0;
  const auto rounded = [](long double value, long double slope, long double curvature) {
    return RowLoss{static_cast<double>(value), static_cast<double>(slope),
                   static_cast<double>(curvature)};
  };
  if (spec.family == Family::poisson) return rounded(y_log_ratio - y + mu, mu - y, mu);
  if (spec.family == Family::gamma)
    return rounded(y / mu - 1 - y_log_ratio / y, 1 - y / mu, y / mu);
  if (spec.family == Family::negative_binomial) {
    const long double sum = mu + parameter;
    return rounded(y_log_ratio - (y + parameter) * std::log1p((y - mu) / sum),
                   parameter * (mu - y) / sum, parameter * mu * (y + parameter) / (sum * sum));
  }
  const long double a = 1 - parameter;
  const long double b = 2 - parameter;
  const long double power = std::exp(a * z);
  return rounded(std::pow(y, b) / (a * b) - y * power / a + mu * power / b, power * (mu - y),
                 power * (b * mu - a * y));
}

/// For a family of one output, at a row with this amount or class number.
inline RowLoss row_loss(detail::FamilySpec spec, double y, double z) {
  if (spec.family == Family::gaussian) return {(z - y) * (z - y) / 2, z - y, 1};
  if (spec.family != Family::binomial) return log_link_loss(spec, y, z);
  const double root = 1 / (2 * std::cosh(z / 2));
  return {softmax_loss(y, std::array{0.0, z}), 1 / (1 + std::exp(-z)) - y, root * root};
}

/// Turns a row's linear predictors into what two models are compared by. That is the means, except
/// that exp(z) is compared by its logarithm.
inline void to_predictions(Family family, std::span<double> z) {
  if (family == Family::binomial) z[0] = 1 / (1 + std::exp(-z[0]));
  if (family == Family::multinomial) softmax(z);
}

/// A bound on the eigenvalues of a row's Hessian.
inline double max_curvature(Family family) {
  if (family == Family::gaussian) return 1;
  if (family == Family::binomial) return 0.25;
  return family == Family::multinomial ? 0.5 : std::numeric_limits<double>::infinity();
}

}  // namespace glmsweep::reference
