// Reading and comparing the parts of a Result.
#pragma once

#include <gtest/gtest.h>

#include <span>
#include <string>
#include <vector>

#include "glmsweep/result.hpp"

namespace glmsweep::test {

/// The coefficients of one kept model: [outputs, 1 + terms], intercept first.
std::vector<double> full_fit(const Result& result, Index point);
std::vector<double> fold_fit(const Result& result, Index split, Index point);
/// One target's or class's row of such a model.
std::vector<double> output_of(const Result& result, const std::vector<double>& fit, Index output);
/// What the fit to all rows at this point predicts: [rows, outputs].
std::vector<double> predict_at(const Result& result, Index point, const MatrixView& x);

/// One member of every point, as in `curve(result, &Point::cv_mean)`.
template <class T>
std::vector<T> curve(const Result& result, T Point::*member) {
  std::vector<T> values;
  values.reserve(result.points.size());
  for (const Point& point : result.points) {
    values.push_back(point.*member);
  }
  return values;
}

Index count_nonzero(std::span<const double> values);

/// The first warning that contains `words`; empty if there is none.
std::string warning_with(const Result& result, const std::string& words);
bool warns(const Result& result, const std::string& words);
bool used_method(const Result& result, const std::string& method);

/// No entry differs by more than `relative` times the largest expected entry.
::testing::AssertionResult all_close(const std::vector<double>& found,
                                     const std::vector<double>& expected, double relative);

/// The same grid, scores and models, each model to `relative` of its own largest coefficient.
::testing::AssertionResult same_sweep(const Result& found, const Result& expected, double relative);

}  // namespace glmsweep::test
