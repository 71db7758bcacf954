// Far outliers and weak directions, where a small gradient does not mean a good fit.
#include <cmath>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Outliers = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Outliers);

/// Moves the first feature of a row so far towards the row's own class that it is fitted with
/// certainty, and so drops out of the likelihood.
Table with_far_row(Table table, double distance) {
  const Options plain{.lambdas = {0}, .validation = NoValidation{}, .device = "cpu"};
  const double slope = sweep(table.dataset(), plain).model.coefficients[1];
  table.at(0, 0) = std::copysign(distance, table.y[0] == 1 ? slope : -slope);
  return table;
}

TEST_P(Outliers, OneFarRowDoesNotHideAFeatureFromTheOthers) {
  const Table table = make_table({.family = Family::binomial, .features = 3, .signal = 3});
  Table without = table;
  without.weights.assign(table.rows(), 1);
  without.weights[0] = 0;
  for (const bool intercept : {true, false}) {
    const Options options{.intercept = intercept, .lambdas = {0}, .validation = KFold{3}};
    const Result expected = run(without, options);
    for (const double distance : {1e6, 1e9, 1e12}) {
      SCOPED_TRACE(distance);
      const Result found = run_audited(with_far_row(table, distance), options);
      EXPECT_TRUE(all_close(found.model.coefficients, expected.model.coefficients, 1e-3));
      EXPECT_FALSE(warns(found, "separa"));
    }
  }
}

TEST_P(Outliers, NorFromAnUnstandardisedPath) {
  const Table table = make_table({.family = Family::binomial, .features = 3, .signal = 3});
  const Options options{
      .standardize = false, .lambdas = log_spaced(1, 1e-3, 9), .validation = KFold{3}};
  const Result expected = run(with_far_row(table, 1e3), options);
  const Result found = run_audited(with_far_row(table, 1e10), options);
  EXPECT_TRUE(all_close(found.path, expected.path, 1e-3));
}

TEST_P(Outliers, AMissingValueCodeGetsAWarningThatNamesTheFeature) {
  for (const Family family : kFamilies) {
    Table table = make_table({.family = family, .features = 3});
    const Options options{.lambdas = {0.1}, .validation = KFold{3}};
    EXPECT_FALSE(warns(run(table, options), "outliers"));
    for (Index row = 0; row < table.rows(); row += 11) table.at(row, 1) = -999999;
    EXPECT_TRUE(warns(run_audited(table, options), "feature 2 of 3"));
  }
}

TEST_P(Outliers, AlsoInARareIndicator) {
  Table table =
      make_table({.family = Family::binomial, .features = 1}).with_new_column([](Index row) {
        return row % 50 == 1 ? 1.0 : 0.0;
      });
  table.at(2, 1) = 1e9;
  EXPECT_TRUE(
      warns(run_audited(table, {.lambdas = {0.1}, .validation = KFold{3}}), "feature 2 of 2"));
}

TEST_P(Outliers, ARareIndicatorIsNoOutlier) {
  const Table table = make_table({.features = 1}).with_new_column([](Index row) {
    return row % 100 == 0 ? 1e6 : 0.0;
  });
  EXPECT_FALSE(warns(run(table, {.lambdas = {0.1}, .validation = KFold{3}}), "outliers"));
}

TEST_P(Outliers, PowersOfAYearAreNearlyCollinearButOfFullRank) {
  Table table = make_table({.family = Family::binomial, .features = 1});
  for (Index row = 0; row < table.rows(); ++row) table.at(row, 0) = 2005 + table.at(row, 0);
  Options options{.degrees = {2}, .lambdas = {0}, .validation = NoValidation{}};
  const Result quadratic = run(table, options);
  EXPECT_FALSE(warns(quadratic, "collinear"));

  options.degrees = {4};
  const Result quartic = run(table, options);
  EXPECT_TRUE(warns(quartic, "nearly collinear"));
  EXPECT_FALSE(warns(quartic, "rank"));
  EXPECT_LE(quartic.points[0].train_mean, quadratic.points[0].train_mean);
}

}  // namespace
}  // namespace glmsweep::test
