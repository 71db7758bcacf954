// Which points a sweep fits, and in what order.
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Grid = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Grid);

TEST_P(Grid, PointsRunByDegreeThenLambdaDescending) {
  const Result result =
      run_audited(make_table({.features = 2}),
                  {.degrees = {3, 1}, .lambdas = {0.1, 1}, .validation = KFold{3}});
  EXPECT_EQ(curve(result, &Point::degree), (std::vector{1, 1, 3, 3}));
  EXPECT_EQ(curve(result, &Point::path), (std::vector<Index>{0, 0, 1, 1}));
  EXPECT_EQ(curve(result, &Point::lambda), (std::vector{1.0, 0.1, 1.0, 0.1}));
  EXPECT_EQ(curve(result, &Point::l1_ratio), std::vector(4, 0.0));
  EXPECT_EQ(curve(result, &Point::nonzero), (std::vector<Index>{2, 2, 9, 9}));
}

TEST_P(Grid, L1RatiosKeepTheirOrderWithinADegree) {
  const Result result = run_audited(
      make_table({.features = 2}),
      {.l1_ratios = {1, 0, 0.5}, .degrees = {2, 1}, .lambdas = {0.1}, .validation = KFold{3}});
  EXPECT_EQ(curve(result, &Point::degree), (std::vector{1, 1, 1, 2, 2, 2}));
  EXPECT_EQ(curve(result, &Point::l1_ratio), (std::vector<double>{1, 0, 0.5, 1, 0, 0.5}));
  EXPECT_EQ(curve(result, &Point::path), (std::vector<Index>{0, 1, 2, 3, 4, 5}));
}

TEST_P(Grid, ExplicitPathsKeepTheirOrderWithinADegree) {
  for (const Family family : kFamilies) {
    const Result result =
        run_audited(make_table({.family = family, .features = 2}),
                    {.degrees = {1, 2},
                     .paths = {{.lambdas = {0.1, 0.2}, .degree = 2}, {.lambdas = {5}}},
                     .validation = KFold{3}});
    EXPECT_EQ(curve(result, &Point::degree), (std::vector{1, 2, 2, 2}));
    EXPECT_EQ(curve(result, &Point::path), (std::vector<Index>{0, 1, 1, 2}));
    EXPECT_EQ(curve(result, &Point::lambda), (std::vector{5.0, 0.2, 0.1, 5.0}));
  }
}

TEST_P(Grid, EachDistinctLambdaIsSolvedAndLabelledAsGiven) {
  for (const Family family : kAllFamilies) {
    for (const double l1_ratio : penalties()) {
      const Result result =
          run_audited(make_table({.family = family, .features = 5}),
                      {.family = family,
                       .l1_ratios = {l1_ratio},
                       .lambdas = {1e-300, 1e-15, 0.3, 0.3, 7, 1e-15, 1e15, 1e100},
                       .validation = KFold{3},
                       .verify = true});
      EXPECT_EQ(curve(result, &Point::lambda), (std::vector{1e100, 1e15, 7.0, 0.3, 1e-15, 1e-300}));
    }
  }
}

TEST_P(Grid, AutomaticListIsLogSpacedToTheGivenRatio) {
  const Result result =
      run(make_table({}), {.n_lambdas = 7, .lambda_min_ratio = 1e-3, .validation = NoValidation{}});
  const std::vector<double> lambdas = curve(result, &Point::lambda);
  EXPECT_TRUE(all_close(lambdas, log_spaced(lambdas[0], 1e-3 * lambdas[0], 7), 1e-9));
}

TEST_P(Grid, AutomaticListSpansNullModelToUnpenalisedFit) {
  for (const Family family : kAllFamilies) {
    for (const bool standardize : {true, false}) {
      SCOPED_TRACE(::testing::Message() << family_name(family) << ", standardize " << standardize);
      Table table = make_table({.family = family});
      for (double& value : table.x) {
        value *= 1000;
      }
      const Result ends =
          run(table, {.family = family, .lambdas = {1e30, 0}, .validation = NoValidation{}});
      const double null_score = ends.points.front().train_mean;
      const double free_score = ends.points.back().train_mean;
      const double range = null_score - free_score;

      const Result result = run_audited(
          table,
          {.family = family, .standardize = standardize, .n_lambdas = 12, .validation = KFold{3}});
      ASSERT_EQ(result.points.size(), 12U);
      EXPECT_NEAR(result.points.front().train_mean, null_score, 0.1 * range);
      EXPECT_NEAR(result.points.back().train_mean, free_score, 0.01 * range);
      EXPECT_FALSE(warns(result, "widen"));
    }
  }
}

TEST_P(Grid, AnAutomaticL1ListStartsAtTheSmallestLambdaThatSelectsNothing) {
  for (const Family family : kAllFamilies) {
    Table table = make_table({.family = family, .rows = 201, .features = 4, .weighted = true});
    for (Index row = 0; family != Family::gaussian && row < table.rows(); ++row) {
      table.weights[row] *= table.y[row] == 0 ? 20 : 1;  // Unbalanced classes.
    }
    for (Options options : {Options{.l1_ratios = {1}},
                            Options{.intercept = false, .standardize = false, .l1_ratios = {0.3}},
                            Options{.penalty_factors = {0, 1, 2, 0.5}, .l1_ratios = {0.5}}}) {
      SCOPED_TRACE(::testing::Message()
                   << family_name(family) << ", l1-ratio " << options.l1_ratios[0]);
      options.family = family;
      options.n_lambdas = 2;
      options.validation = NoValidation{};
      options.tolerance = 1e-9;
      const Result automatic = run_audited(table, options);
      const Index unpenalised = options.penalty_factors.empty() ? 0 : automatic.model.outputs();
      EXPECT_EQ(automatic.points[0].nonzero, unpenalised);
      options.lambdas = {0.999 * automatic.points[0].lambda};
      EXPECT_GT(run_audited(table, options).points[0].nonzero, unpenalised);
    }
  }
}

TEST_P(Grid, TheBestLambdaAtAnEndOfAnL1PathSaysWhichWayToWiden) {
  for (const Family family : kAllFamilies) {
    const auto advice = [&](const Recipe& recipe, const std::vector<double>& lambdas) {
      return warning_with(
          run(make_table(recipe),
              {.family = family, .l1_ratios = {0.5}, .lambdas = lambdas, .validation = KFold{3}}),
          "widen");
    };
    const std::string too_large = advice({.family = family, .features = 3}, {0.3, 0.1});
    const std::string too_small =
        advice({.family = family, .rows = 61, .features = 9, .signal = 0}, {0.03, 0.003});
    EXPECT_NE(too_large.find("smaller"), std::string::npos) << family_name(family);
    EXPECT_NE(too_small.find("larger"), std::string::npos) << family_name(family);
  }
}

TEST_P(Grid, DefaultsAreAHundredLambdasOnTenFolds) {
  const Result result = run_audited(make_table({.rows = 53, .features = 3}), {});
  EXPECT_EQ(result.points.size(), 100U);
  EXPECT_EQ(result.splits, 10);
}

}  // namespace
}  // namespace glmsweep::test
