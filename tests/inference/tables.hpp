// Asking for tables of standard errors, and comparing them.
#pragma once

#include <gmock/gmock.h>

#include <cmath>

#include "glmsweep/glmsweep.hpp"
#include "tests/support/data.hpp"
#include "tests/support/results.hpp"

namespace glmsweep::test {

inline constexpr std::array kErrorKinds = {StandardErrors::classical, StandardErrors::robust};

/// One fit to all rows at lambda 0.
inline Options unpenalised(Family family, StandardErrors kind = StandardErrors::classical) {
  return {.family = family,
          .lambdas = {0},
          .validation = NoValidation{},
          .family_parameters = {.theta = 2},
          .standard_errors = kind};
}

/// Row i is in group i % groups.
inline Options with_groups(Options options, Index rows, Index groups) {
  options.groups = cyclic_folds(rows, groups).ids;
  options.validation = KFold{2};
  return options;
}

inline std::vector<double> column_of(const Result& result, double InferenceRow::*member) {
  std::vector<double> values;
  for (const InferenceRow& row : result.inference.value().rows) values.push_back(row.*member);
  return values;
}

/// Each entry is within `relative` of its own expected value, or else both are NaN.
inline ::testing::AssertionResult each_close(const std::vector<double>& found,
                                             const std::vector<double>& expected, double relative) {
  if (found.size() != expected.size())
    return ::testing::AssertionFailure() << found.size() << " entries, not " << expected.size();
  for (size_t k = 0; k < found.size(); ++k) {
    const double error = std::abs(found[k] - expected[k]);
    if (error <= relative * std::abs(expected[k])) continue;
    if (std::isnan(found[k]) && std::isnan(expected[k])) continue;
    return ::testing::AssertionFailure() << "entry " << k << " is " << found[k] << ", which is "
                                         << error << " from " << expected[k];
  }
  return ::testing::AssertionSuccess();
}

inline void expect_same_table(const Result& found, const Result& expected, double relative = 1e-8) {
  for (const auto member : {&InferenceRow::coefficient, &InferenceRow::se})
    EXPECT_TRUE(each_close(column_of(found, member), column_of(expected, member), relative));
  for (const auto member : {&Inference::dispersion, &Inference::aic, &Inference::bic})
    EXPECT_TRUE(each_close(*found.inference.*member, *expected.inference.*member, relative));
  EXPECT_EQ(found.inference->residual_df, expected.inference->residual_df);
}

}  // namespace glmsweep::test
