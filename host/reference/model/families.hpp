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

/// Half the unit deviance, for a family with the mean mu = exp(z). With r = log(mu / y), expm1 and
/// log1p keep the digits that the textbook's form would lose near r = 0.
inline RowLoss log_link_loss(detail::FamilySpec spec, double y, double z) {
  const double mu = std::exp(z);
  const double r = y > 0 ? z - std::log(y) : 0;
  if (spec.family == Family::poisson) return {y > 0 ? y * (std::expm1(r) - r) : mu, mu - y, mu};
  if (spec.family == Family::gamma) return {std::expm1(-r) + r, 1 - y / mu, y / mu};
  if (spec.family == Family::negative_binomial) {
    const double theta = spec.parameter;
    const double share = theta / (mu + theta);
    const double of_y = y > 0 ? y * std::log1p(theta * std::expm1(-r) / (y + theta)) : 0;
    return {of_y + theta * std::log1p((mu - y) / (y + theta)), share * (mu - y),
            share * mu * (y + theta) / (mu + theta)};
  }
  const double a = 1 - spec.parameter;
  const double b = 2 - spec.parameter;
  const double rising = std::exp(b * z);
  const double falling = y > 0 ? y * std::exp(a * z) : 0;
  return {y > 0 ? std::pow(y, b) * (std::expm1(b * r) / b - std::expm1(a * r) / a) : rising / b,
          rising - falling, b * rising - a * falling};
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
