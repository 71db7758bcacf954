// Each family's loss for the reference solver, written apart from kernels/families to check it.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "host/families/traits.hpp"

namespace glmsweep::reference {

/// z has one row's linear predictors, and y its amount or class number.
struct Loss {
  double (*value)(double y, std::span<const double> z);
  /// Turns z into the means of the row's outputs.
  void (*to_means)(std::span<double> z);
  /// The second derivative in an output with this mean, and a bound on the Hessian's eigenvalues.
  double (*curvature)(double mean);
  double max_curvature;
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

inline double class_curvature(double p) { return p * (1 - p); }

/// In the order of Family.
inline constexpr std::array kLosses = {
    Loss{[](double y, std::span<const double> z) { return (z[0] - y) * (z[0] - y) / 2; },
         [](std::span<double> /*z*/) {}, [](double /*mean*/) { return 1.0; }, 1},
    Loss{[](double y, std::span<const double> z) {
           return softmax_loss(y, std::array{0.0, z[0]});
         },
         [](std::span<double> z) { z[0] = 1 / (1 + std::exp(-z[0])); }, class_curvature, 0.25},
    Loss{softmax_loss, softmax, class_curvature, 0.5}};
static_assert(kLosses.size() == kFamilyNames.size());

}  // namespace glmsweep::reference
