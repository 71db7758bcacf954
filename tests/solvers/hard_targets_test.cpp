// Constant targets, rare classes and separable classes.
#include <algorithm>
#include <cmath>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using HardTargets = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(HardTargets);

/// The class is 1 where x0 + x1 is positive, and for multinomial 2 where it is above 2.
Table make_separable_table(Family family = Family::binomial) {
  Table table = make_table({.rows = 101, .features = 4});
  for (Index row = 0; row < table.rows(); ++row) {
    const double sum = table.at(row, 0) + table.at(row, 1);
    table.y[row] = (sum > 0 ? 1 : 0) + (family == Family::multinomial && sum > 2 ? 1 : 0);
  }
  return table;
}

TEST_P(HardTargets, AConstantTargetGivesTheInterceptOnlyModel) {
  Table table = make_table({.features = 3, .weighted = true});
  std::ranges::fill(table.y, 0.1);
  for (const Solver solver : {Solver::automatic, Solver::gradient_descent}) {
    const Result result = run_audited(table, {.l1_ratios = penalties(),
                                              .n_lambdas = 4,
                                              .validation = KFold{3},
                                              .solver = solver,
                                              .verify = true});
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
  const Result result = run_audited(table, tight_penalties(Family::gaussian, table.rows()));
  for (Index point = 0; point < std::ssize(result.points); ++point) {
    EXPECT_TRUE(all_close(fold_fit(result, 1, point), {0.7, 0, 0, 0}, 1e-15));
  }
  EXPECT_EQ(result.points[0].nonzero, 3);
  EXPECT_TRUE(warns(result, "constant"));
}

TEST_P(HardTargets, ConstantTargetsAmongManyLeaveTheOthersAlone) {
  // Target 0 is constant, and target 2 is on the training rows of split 1.
  Table table = make_table({.rows = 61, .features = 3, .targets = 3});
  for (Index row = 0; row < table.rows(); ++row) {
    table.y[3 * row] = 0.1;
    if (row % 3 != 1) {
      table.y[3 * row + 2] = 0.7;
    }
  }
  Options options = tight_penalties(Family::gaussian, table.rows());
  options.verify = true;
  const Result result = run_audited(table, options);
  const Result alone = run(table.with_target(1), options);
  EXPECT_TRUE(warns(result, "constant"));
  for (Index point = 0; point < std::ssize(result.points); ++point) {
    const std::vector<double> fit = full_fit(result, point);
    EXPECT_TRUE(all_close(output_of(result, fit, 0), {0.1, 0, 0, 0}, 1e-15));
    EXPECT_TRUE(all_close(output_of(result, fit, 1), full_fit(alone, point), kSameModel));
    EXPECT_TRUE(all_close(output_of(result, fold_fit(result, 1, point), 2), {0.7, 0, 0, 0}, 1e-15));
  }
}

TEST_P(HardTargets, AClassMissingFromATrainingSetGetsAFloorAndAWarning) {
  for (const double rare : {-47.0, 47.0}) {
    for (const std::vector<Index>& rows : {std::vector<Index>{5}, std::vector<Index>{5, 8}}) {
      Table table = make_table({.rows = 61, .features = 3});
      std::ranges::fill(table.y, 0);
      for (const Index row : rows) {
        table.y[row] = rare;
      }
      Options options = tight_penalties(Family::binomial, table.rows());
      options.lambdas = {0.08, 0.02};
      options.verify = true;
      const Result result = run_audited(table, options);
      const double logit = std::copysign(std::log(1e7 - 1), -rare);
      EXPECT_TRUE(all_close(fold_fit(result, 2, 0), {logit, 0, 0, 0}, 1e-9));
      EXPECT_TRUE(std::isfinite(result.points[0].cv_mean));
      EXPECT_NE(warning_with(result, "class").find("47"), std::string::npos);
    }
  }
}

TEST_P(HardTargets, OneOfSeveralClassesMissingLeavesTheOthersFittedWithoutIt) {
  const Table table = make_table({.family = Family::multinomial, .rows = 61, .features = 3});
  Table with_rare = table;
  with_rare.y[5] = with_rare.y[8] = 0.47;  // Both rows are in fold 2, and the label sorts second.
  for (const bool intercept : {true, false}) {
    SCOPED_TRACE(::testing::Message() << "intercept " << intercept);
    Options options = tight_penalties(Family::multinomial, table.rows());
    options.intercept = intercept;
    options.lambdas = {0.05};
    options.verify = true;
    const Result plain = run(table, options);
    const Result result = run_audited(with_rare, options);
    EXPECT_NE(warning_with(result, "class").find("0.47"), std::string::npos);
    for (Index point = 0; point < std::ssize(result.points); ++point) {
      EXPECT_TRUE(std::isfinite(result.points[point].cv_mean));
      Model model = result.model;
      model.coefficients = fold_fit(result, 2, point);
      const std::vector<double> p = model.predict(table.with_rows({0}).x_view());
      model = plain.model;
      model.coefficients = fold_fit(plain, 2, point);
      EXPECT_TRUE(all_close({p.at(0), p.at(2), p.at(3)},
                            model.predict(table.with_rows({0}).x_view()), 1e-6));
      EXPECT_NEAR(std::log10(p[1]), -7, 1);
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
  for (const Family family : {Family::binomial, Family::multinomial}) {
    EXPECT_FALSE(warns(run_audited(make_separable_table(family), {.family = family,
                                                                  .l1_ratios = penalties(),
                                                                  .lambdas = {1e-2, 1e-5},
                                                                  .validation = NoValidation{},
                                                                  .verify = true}),
                       "separa"));
  }
}

TEST_P(HardTargets, SeparationByUnpenalisedTermsIsNamedInEitherFamily) {
  for (const Family family : {Family::binomial, Family::multinomial}) {
    const Table table = make_separable_table(family);
    for (const Path& path : {Path{0, {0}}, Path{1, {0}}, Path{0.5, {0.1}, 1, {0, 0, 1, 1}}}) {
      SCOPED_TRACE(::testing::Message() << family_name(family) << ", l1-ratio " << path.l1_ratio);
      const Options options{
          .family = family, .paths = {path}, .validation = NoValidation{}, .max_iterations = 300};
      const Result result = run(table, options);
      expect_honest(table, options, result);
      EXPECT_FALSE(result.model.converged);
      EXPECT_TRUE(warns(result, "separa"));
    }
  }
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
