// Warnings about the grid and the metric, which must not send the user the wrong way.
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Advice = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Advice);

/// Each of two folds has the opposite slope from the other, so any model loses to the intercept.
Table contrary_folds() {
  Table table{.features = 1};
  for (Index row = 0; row < 16; ++row) {
    table.x.push_back(std::floor(static_cast<double>(row) / 2) - 3.5);
    table.y.push_back((row % 2 == 0 ? 1 : -0.9) * table.x.back());
  }
  return table;
}

TEST_P(Advice, ATopLambdaThatLeavesNothingNeedsNoWiderGrid) {
  for (const double l1_ratio : {0.0, 1.0}) {
    Options options{.l1_ratios = {l1_ratio}, .n_lambdas = 3, .validation = cyclic_folds(16, 2)};
    const Result automatic = run(contrary_folds(), options);
    EXPECT_TRUE(warns(automatic, "no model beats the intercept alone"));
    EXPECT_FALSE(warns(automatic, "widen"));
    options.lambdas = {0.05, 0.01};
    const Result too_light = run(contrary_folds(), options);
    EXPECT_TRUE(warns(too_light, "widen the grid towards larger"));
    EXPECT_FALSE(warns(too_light, "no model beats"));
  }
}

TEST_P(Advice, TheEmptyModelIsNamedByWhatItHas) {
  Options options{.intercept = false, .n_lambdas = 3, .validation = cyclic_folds(16, 2)};
  EXPECT_TRUE(warns(run(contrary_folds(), options), "no model beats one with no terms"));
}

TEST_P(Advice, APolynomialInAYearShouldBeCentred) {
  Table years{.features = 1};
  for (Index row = 0; row < 40; ++row) {
    years.x.push_back(static_cast<double>(1980 + row));
    years.y.push_back(std::pow(years.x.back() - 2000, 3));
  }
  Options options{.degrees = {1, 3}, .n_lambdas = 3, .validation = KFold{2}};
  EXPECT_TRUE(warns(run(years, options), "suppresses degree 3; subtract its mean"));
  Table centred = years;
  for (double& year : centred.x) year -= 2000;
  EXPECT_FALSE(warns(run(centred, options), "subtract its mean"));
  options.lambdas = {0};
  EXPECT_FALSE(warns(run(years, options), "subtract its mean"));
}

TEST_P(Advice, AucUnderLeaveOneOutIsSaidToBeTooLow) {
  const Table table = make_table({.family = Family::binomial, .rows = 9, .features = 1});
  Options options{.lambdas = {100}, .validation = LeaveOneOut{}, .metric = Metric::auc};
  EXPECT_TRUE(warns(run(table, options), "auc under leave-one-out is too low"));
  options.metric = Metric::logloss;
  EXPECT_FALSE(warns(run(table, options), "auc"));
}

TEST_P(Advice, AnIndicatorWithRoundedZerosHasNoFarRows) {
  const Table table = make_table({.rows = 101, .features = 1}).with_new_column([](Index row) {
    return row % 5 == 0 ? 1 : 1e-16 * static_cast<double>(row % 4);
  });
  EXPECT_FALSE(warns(run(table, {.lambdas = {1}, .validation = NoValidation{}}), "typical rows"));
}

}  // namespace
}  // namespace glmsweep::test
