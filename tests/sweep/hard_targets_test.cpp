// Constant targets, rare classes and separable classes.
#include <algorithm>
#include <cmath>

#include "tests/sweep/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using HardTargets = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(HardTargets);

/// Class 1 is the rows where x0 + x1 is positive.
Table make_separable_table() {
  Table table = make_table({.rows = 101, .features = 4});
  for (Index row = 0; row < table.rows(); ++row) {
    table.y[row] = table.at(row, 0) + table.at(row, 1) > 0 ? 1 : 0;
  }
  return table;
}

TEST_P(HardTargets, AConstantTargetGivesTheInterceptOnlyModel) {
  Table table = make_table({.features = 3, .weighted = true});
  std::ranges::fill(table.y, 0.1);
  for (const Solver solver : {Solver::automatic, Solver::gradient_descent}) {
    const Result result = run_audited(
        table, {.n_lambdas = 4, .validation = KFold{3}, .solver = solver, .verify = true});
    EXPECT_TRUE(all_close(result.model.coefficients, {0.1, 0, 0, 0}, 1e-15));
    EXPECT_TRUE(warns(result, "constant"));
    for (const Point& point : result.points) {
      EXPECT_TRUE(std::isfinite(point.lambda));
      EXPECT_EQ(point.nonzero, 0);
    }
  }
}

TEST_P(HardTargets, ATargetConstantOnOneTrainingSet) {
  Table table = make_table({.features = 3});
  for (Index row = 0; row < table.rows(); ++row) {
    if (row % 3 != 1) {
      table.y[row] = 0.7;
    }
  }
  const Result result = run_audited(table, tight_options(Family::gaussian, table.rows()));
  EXPECT_TRUE(all_close(fold_fit(result, 1, 4), {0.7, 0, 0, 0}, 1e-15));
  EXPECT_EQ(result.points[4].nonzero, 3);
  EXPECT_TRUE(warns(result, "constant"));
}

TEST_P(HardTargets, AClassMissingFromATrainingSetGetsAFloorAndAWarning) {
  for (const double rare : {-47.0, 47.0}) {
    for (const std::vector<Index>& rows : {std::vector<Index>{5}, std::vector<Index>{5, 8}}) {
      Table table = make_table({.rows = 61, .features = 3});
      std::ranges::fill(table.y, 0);
      for (const Index row : rows) {
        table.y[row] = rare;
      }
      Options options = tight_options(Family::binomial, table.rows());
      options.verify = true;
      const Result result = run_audited(table, options);
      const double logit = std::copysign(std::log(1e7 - 1), -rare);
      EXPECT_TRUE(all_close(fold_fit(result, 2, 0), {logit, 0, 0, 0}, 1e-9));
      EXPECT_TRUE(std::isfinite(result.points[0].cv_mean));
      EXPECT_NE(warning_with(result, "class").find("47"), std::string::npos);
    }
  }
}

TEST_P(HardTargets, AClassOfTwoRowsIsSpreadOverShuffledFolds) {
  Table table = make_table({.features = 3});
  std::ranges::fill(table.y, 0);
  table.y[10] = table.y[20] = 1;
  const Result result = run_audited(table, {.n_lambdas = 12, .validation = KFold{5}});
  EXPECT_NE(result.folds[10], result.folds[20]);
}

TEST_P(HardTargets, SeparableClassesHaveAFiniteFitUnderAnyPenalty) {
  const Result result =
      run_audited(make_separable_table(),
                  {.lambdas = log_spaced(1, 1e-10, 6), .validation = KFold{3}, .verify = true});
  EXPECT_FALSE(warns(result, "separa"));
}

TEST_P(HardTargets, SeparationAtZeroLambdaIsNamedAndNotConverged) {
  const Table table = make_separable_table();
  for (const Solver solver : {Solver::automatic, Solver::gradient_descent}) {
    const Options options{.lambdas = {0.1, 0},
                          .validation = NoValidation{},
                          .max_iterations = 1000,
                          .solver = solver,
                          .verify = true};
    const Result result = run(table, options);
    expect_honest(table, options, result);
    EXPECT_EQ(curve(result, &Point::converged), (std::vector{true, false}));
    EXPECT_FALSE(result.model.converged);
    EXPECT_TRUE(warns(result, "separa"));
    EXPECT_TRUE(result.verification.value().passed);
  }
}

TEST_P(HardTargets, SeparationInOneSplitSpoilsThePointButNotTheFullFit) {
  Table table = make_separable_table();
  // Copies of rows with the other label, all in fold 0, are the only overlap of the classes.
  for (Index row = 0; row < 30; row += 3) {
    for (Index column = 0; column < table.features; ++column) {
      table.at(row, column) = table.at(row + 1, column);
    }
    table.y[row] = 1 - table.y[row + 1];
  }
  const Options options{.lambdas = {0}, .validation = cyclic_folds(table.rows(), 3)};
  const Result result = run(table, options);
  expect_honest(table, options, result);
  EXPECT_FALSE(result.points[0].converged);
  EXPECT_TRUE(result.model.converged);
  EXPECT_TRUE(warns(result, "separa"));
}

}  // namespace
}  // namespace glmsweep::test
