// Sums and products to about 31 digits, as an unevaluated pair of doubles.
#pragma once

#include "kernels/portable.hpp"

namespace glmsweep::detail {

struct DoubleDouble {
  double high = 0;
  double low = 0;
};

GLMSWEEP_ANYWHERE inline DoubleDouble exact_sum(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

GLMSWEEP_ANYWHERE inline DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}

GLMSWEEP_ANYWHERE inline DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
  // Written as an fma so that no compiler fuses the rounded product into a later sum.
  const double product = fma(a.high, b.high, 0.0);
  return exact_sum(product, fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
}

}  // namespace glmsweep::detail
