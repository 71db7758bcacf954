// A Problem's coefficients in the data's units and in standard ones, and what rounding costs there.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/reference/model/problem.hpp"

namespace glmsweep::reference {

long double Problem::at_mean_row(std::span<const double> coefficients, Index output) const {
  const std::span<const double> own = coefficients.subspan(output * coefficients_);
  long double z = static_cast<long double>(own[0]) - target_scale_.centre;
  for (const Column& column : columns_) {
    z += static_cast<long double>(own[column.position]) * column.scale.centre;
  }
  return z;
}

Vector Problem::to_standard_units(std::span<const double> coefficients) const {
  long double common = 0;
  if (traits().is_softmax) {
    for (const Index output : outputs_) {
      common += at_mean_row(coefficients, output) / static_cast<long double>(outputs());
    }
  }
  Vector u;
  for (const Index output : outputs_) {
    for (const Column& column : columns_) {
      u.push_back(
          column.position == 0
              ? static_cast<double>((at_mean_row(coefficients, output) - common) / target_scale_.sd)
              : coefficients[output * coefficients_ + column.position] * column.scale.sd /
                    target_scale_.sd);
    }
  }
  return u;
}

Vector Problem::to_data_units(const Vector& u) const {
  Vector coefficients(all_outputs_ * coefficients_);
  std::vector<long double> intercepts(all_outputs_, std::log(kAbsentClassProbability));
  for (Index k = 0; k < outputs(); ++k) {
    const std::span<double> own = std::span(coefficients).subspan(outputs_[k] * coefficients_);
    long double shift = target_scale_.centre;
    for (Index j = 0; j < columns(); ++j) {
      const Column& column = columns_[j];
      own[column.position] = u[k * columns() + j] * target_scale_.sd / column.scale.sd;
      shift -= static_cast<long double>(own[column.position]) * column.scale.centre;
    }
    intercepts[outputs_[k]] = traits().is_survival ? 0 : own[0] + shift;
  }
  const long double total = std::accumulate(intercepts.begin(), intercepts.end(), 0.0L);
  const long double common =
      traits().is_softmax && intercept_ ? total / static_cast<long double>(all_outputs_) : 0;
  for (Index k = 0; k < all_outputs_; ++k) {
    coefficients[k * coefficients_] = static_cast<double>(intercepts[k] - common);
  }
  return coefficients;
}

bool Problem::is_zero_outside_columns(std::span<const double> coefficients) const {
  Vector rest(coefficients.begin(), coefficients.end());
  for (const Index output : outputs_) {
    for (const Column& column : columns_) rest[output * coefficients_ + column.position] = 0;
  }
  for (Index k = 0; k < all_outputs_; ++k) {
    if (!std::ranges::binary_search(outputs_, k)) {
      rest[k * coefficients_] = 0;  // It holds the floor of a class without rows.
    }
  }
  return std::ranges::all_of(rest, [](double value) { return value == 0; });
}

bool Problem::floors_absent_classes(std::span<const double> coefficients) const {
  std::vector<long double> fitted;
  for (const Index output : outputs_) fitted.push_back(at_mean_row(coefficients, output));
  const auto [lowest, highest] = std::ranges::minmax(fitted);
  const double margin = 1 + std::log(static_cast<double>(outputs()));
  for (Index k = 0; k < all_outputs_; ++k) {
    const double lifted = coefficients[k * coefficients_] - std::log(kAbsentClassProbability);
    if (!std::ranges::binary_search(outputs_, k) &&
        !(lifted > lowest - margin && lifted < highest + margin)) {
      return false;
    }
  }
  return true;
}

double Problem::summand_size(const Vector& u) const {
  double largest = 0;
  for (Index k = 0; k < outputs(); ++k) {
    double size = 0;
    for (Index j = 0; j < columns(); ++j) {
      size += std::abs(u[k * columns() + j]) * columns_[j].scale.root_mean_square /
              columns_[j].scale.sd;
    }
    largest = std::max(largest, size);
  }
  return 1 + target_scale_.root_mean_square / target_scale_.sd + largest;
}

double Problem::cancellation() const {
  double largest = 1;
  for (const Column& column : columns_) {
    largest = std::max(largest, column.scale.root_mean_square / column.scale.sd);
  }
  return largest;
}

}  // namespace glmsweep::reference
