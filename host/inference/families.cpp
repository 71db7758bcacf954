#include "host/inference/families.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace glmsweep::detail::inference {
namespace {

double normal_log_peak(double precision) {
  return std::log(precision / (2 * std::numbers::pi)) / 2;
}

/// y log(x), which is 0 at y = 0.
double times_log(double y, double x) { return y > 0 ? y * std::log(x) : 0; }

/// A Tweedie amount is the sum of a Poisson number of gamma amounts, so its density at y > 0 is a
/// sum over that number, j. With the mean at y, j has the mean `count`, and each of the amounts has
/// this shape and the scale y / (count shape).
double tweedie_log_peak(double power, double y, double precision) {
  if (y == 0) return 0;
  // With little variance the sum would cancel, but the density is then normal to seven digits.
  constexpr double kMaxSharpness = 1e7;
  const double sharpness = precision * std::pow(y, 2 - power);
  if (!(sharpness < kMaxSharpness)) return normal_log_peak(sharpness) - std::log(y);

  const double count = sharpness / (2 - power);
  const double shape = (2 - power) / (power - 1);
  const auto log_term = [&](double j) {
    const double of_number = j * std::log(count) - count - std::lgamma(j + 1);
    const double of_amount =
        j * shape * std::log(count * shape) - count * shape - std::lgamma(j * shape);
    return of_number + of_amount;
  };
  // The terms form a bell around `count`. If it is wide, every stride-th term gives the same sum.
  constexpr double kLogNegligible = -40;
  const double stride = std::max(1.0, std::floor(std::sqrt(count * (power - 1)) / 2));
  const double middle = std::max(1.0, std::round(count));
  double log_sum = log_term(middle);
  for (const double step : {stride, -stride}) {
    for (int k = 1; middle + k * step >= 1; ++k) {
      const double ratio = log_term(middle + k * step) - log_sum;
      if (!(ratio > kLogNegligible)) break;
      log_sum += std::max(ratio, 0.0) + std::log1p(std::exp(-std::abs(ratio)));
    }
  }
  return log_sum + std::log(stride) - std::log(y);
}

}  // namespace

bool has_dispersion(Family family) {
  return family == Family::gaussian || family == Family::gamma || family == Family::tweedie;
}

double saturated_log_likelihood(FamilySpec spec, double y, double precision) {
  switch (spec.family) {
    case Family::gaussian:
      return normal_log_peak(precision);
    case Family::poisson:
      return precision * (times_log(y, y) - y - std::lgamma(y + 1));
    case Family::gamma:
      return precision * (std::log(precision) - 1) - std::lgamma(precision) - std::log(y);
    case Family::tweedie:
      return tweedie_log_peak(spec.parameter, y, precision);
    case Family::negative_binomial: {
      const double theta = spec.parameter;
      return precision * (times_log(y, y / (y + theta)) - theta * std::log1p(y / theta) +
                          std::lgamma(y + theta) - std::lgamma(theta) - std::lgamma(y + 1));
    }
    case Family::binomial:
    case Family::multinomial:
    case Family::cox:
      break;  // Their losses are minus the log-likelihood already.
  }
  return 0;
}

}  // namespace glmsweep::detail::inference
