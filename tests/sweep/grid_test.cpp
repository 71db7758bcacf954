// Which points a sweep fits, and in what order.
#include "tests/sweep/sweep_test.hpp"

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
  for (const Family family : kFamilies) {
    const Result result = run_audited(make_table({.family = family, .features = 5}),
                                      {.lambdas = {1e-300, 1e-15, 0.3, 0.3, 7, 1e-15, 1e15, 1e100},
                                       .validation = KFold{3},
                                       .verify = true});
    EXPECT_EQ(curve(result, &Point::lambda), (std::vector{1e100, 1e15, 7.0, 0.3, 1e-15, 1e-300}));
  }
}

TEST_P(Grid, AutomaticListIsLogSpacedToTheGivenRatio) {
  const Result result =
      run(make_table({}), {.n_lambdas = 7, .lambda_min_ratio = 1e-3, .validation = NoValidation{}});
  const std::vector<double> lambdas = curve(result, &Point::lambda);
  EXPECT_TRUE(all_close(lambdas, log_spaced(lambdas[0], 1e-3 * lambdas[0], 7), 1e-9));
}

TEST_P(Grid, AutomaticListSpansNullModelToUnpenalisedFit) {
  for (const Family family : kFamilies) {
    for (const bool standardize : {true, false}) {
      SCOPED_TRACE(::testing::Message() << family_name(family) << ", standardize " << standardize);
      Table table = make_table({.family = family});
      for (double& value : table.x) {
        value *= 1000;
      }
      const Result ends = run(table, {.lambdas = {1e30, 0}, .validation = NoValidation{}});
      const double null_score = ends.points.front().train_mean;
      const double free_score = ends.points.back().train_mean;
      const double range = null_score - free_score;

      const Result result =
          run_audited(table, {.standardize = standardize, .n_lambdas = 12, .validation = KFold{3}});
      ASSERT_EQ(result.points.size(), 12U);
      EXPECT_NEAR(result.points.front().train_mean, null_score, 0.1 * range);
      EXPECT_NEAR(result.points.back().train_mean, free_score, 0.01 * range);
      EXPECT_FALSE(warns(result, "widen"));
    }
  }
}

TEST_P(Grid, DefaultsAreAHundredLambdasOnTenFolds) {
  const Result result = run_audited(make_table({.rows = 53, .features = 3}), {});
  EXPECT_EQ(result.points.size(), 100U);
  EXPECT_EQ(result.splits, 10);
}

}  // namespace
}  // namespace glmsweep::test
