// Public data sets and their published answers. They are not part of the project: tests find them
// in the folder that GLMSWEEP_DATA_DIR names.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/data.hpp"

/// Opens a test that reads outside data. Without the data the test is skipped, or fails if
/// GLMSWEEP_REQUIRE_DATA is set.
#define GLMSWEEP_NEED_OUTSIDE_DATA()                                                     \
  if (!::glmsweep::test::has_outside_data()) {                                           \
    ASSERT_FALSE(::glmsweep::test::is_outside_data_required())                           \
        << "GLMSWEEP_REQUIRE_DATA is set, but GLMSWEEP_DATA_DIR does not name a folder"; \
    GTEST_SKIP() << "GLMSWEEP_DATA_DIR does not name a folder of outside data";          \
  }                                                                                      \
  static_assert(true)

namespace glmsweep::test {

bool has_outside_data();
bool is_outside_data_required();

/// An unpenalised fit whose coefficients are in print.
struct PublishedFit {
  std::string name;
  Table table;
  Family family = Family::gaussian;
  bool intercept = true;
  int degree = 1;
  /// Intercept first (0 if there is none), and the error allowed to each.
  std::vector<double> coefficients = {};
  std::vector<double> allowed_errors = {};

  /// This one fit, without validation.
  Options options() const;
  ::testing::AssertionResult matches(const std::vector<double>& found) const;
};

/// NIST's linear regression sets, to 9 significant digits; Wampler4 to 8, Filip 7 and Wampler5 6.
std::vector<PublishedFit> nist_fits();
PublishedFit nist_fit(const std::string& name);
/// Tables 3.3, 4.2 and 4.3 of The Elements of Statistical Learning, to their printed digits.
std::vector<PublishedFit> esl_fits();
/// Burkardt's cirrhosis data, x20, to five decimals.
PublishedFit burkardt_fit();

/// The split of the prostate data behind Table 3.3, and the test error printed there.
struct Prostate {
  Table train;
  Table test;
  double test_error = 0;
};
Prostate prostate();

Table spambase();

/// cv.glmnet's answer for one family and l1-ratio, on one of its examples.
struct GlmnetCase {
  std::string name;
  Family family = Family::gaussian;
  double l1_ratio = 0;
  Table table;
  FoldIds folds;
  std::vector<double> lambdas;
  /// [lambdas, outputs, 1 + features]
  std::vector<double> path;
  std::vector<double> cv_mean;
  std::vector<double> cv_se;
  double lambda_min = 0;
  double lambda_one_se = 0;
};
std::vector<GlmnetCase> glmnet_cases();

}  // namespace glmsweep::test
