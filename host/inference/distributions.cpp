#include "host/inference/distributions.hpp"

#include <cmath>
#include <numbers>

namespace glmsweep::detail::inference {
namespace {

/// The regularised incomplete beta function I_x(a, b), given x and rest = 1 - x. It is
///
///     x^a rest^b / (a B(a, b))  over the continued fraction  1 + d_1 / (1 + d_2 / (1 + ...)),
///
/// which converges fast for x below (a + 1) / (a + b + 2). The logarithms of the gamma functions
/// nearly cancel if a is large, so the arithmetic is in long double.
long double incomplete_beta(long double a, long double b, long double x, long double rest) {
  constexpr int kMaxDepth = 10'000;
  constexpr long double kSettled = 1e-17L;
  // Lentz's method carries the ratios of successive numerators and of successive denominators.
  long double fraction = 1;
  long double numerators = 1;
  long double denominators = 0;
  long double last_change = 0;
  for (int k = 1; k <= kMaxDepth; ++k) {
    const int m = k / 2;
    const long double d =
        (k % 2 == 0 ? m * (b - m) : -(a + m) * (a + b + m)) * x / ((a + k - 1) * (a + k));
    numerators = 1 + d / numerators;
    denominators = 1 / (1 + d * denominators);
    const long double change = numerators * denominators;
    fraction *= change;
    // For a large a, the even steps are tiny long before the odd ones are.
    if (std::abs(change - 1) + std::abs(last_change - 1) < kSettled) break;
    last_change = change;
  }
  const long double log_beta = std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b);
  return std::exp(a * std::log(x) + b * std::log(rest) - log_beta) / (a * fraction);
}

}  // namespace

double two_sided_p(double statistic, std::optional<Index> degrees) {
  if (!degrees || !std::isfinite(statistic))
    return std::erfc(std::abs(statistic) / std::numbers::sqrt2);
  // For Student's t, p = I_x(degrees / 2, 1 / 2) with x = degrees / (degrees + t^2).
  const auto freedom = static_cast<long double>(*degrees);
  const long double squared = static_cast<long double>(statistic) * statistic;
  const long double x = freedom / (freedom + squared);
  const long double rest = squared / (freedom + squared);
  const long double a = freedom / 2;
  const long double b = 0.5;
  return static_cast<double>(x < (a + 1) / (a + b + 2) ? incomplete_beta(a, b, x, rest)
                                                       : 1 - incomplete_beta(b, a, rest, x));
}

double critical_value(double confidence, std::optional<Index> degrees) {
  constexpr int kHalvings = 60;
  const auto is_too_small = [&](double c) { return two_sided_p(c, degrees) > 1 - confidence; };
  double low = 0;
  double high = 1;
  while (is_too_small(high)) high *= 2;
  for (int k = 0; k < kHalvings; ++k) {
    const double middle = (low + high) / 2;
    (is_too_small(middle) ? low : high) = middle;
  }
  return high;
}

}  // namespace glmsweep::detail::inference
