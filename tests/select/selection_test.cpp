// Which point is chosen, and what is said about it.
#include <algorithm>
#include <cctype>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Selecting = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Selecting);

/// Noisy enough that the best lambda lies well inside wide_grid().
Table make_noisy_table(Family family) {
  return make_table({.family = family, .rows = 121, .features = 6, .signal = 1});
}

std::vector<double> wide_grid() { return log_spaced(100, 1e-3, 16); }

Index best_point(const Result& result) {
  return std::ranges::min_element(result.points, {}, &Point::cv_mean) - result.points.begin();
}

TEST_P(Selecting, MinTakesTheBestScoreOverAllPaths) {
  for (const Family family : kFamilies) {
    const Result result = run(make_noisy_table(family),
                              {.degrees = {1, 2}, .lambdas = wide_grid(), .validation = KFold{5}});
    EXPECT_EQ(result.chosen, std::vector{best_point(result)});
    EXPECT_FALSE(warns(result, "widen"));
  }
}

TEST_P(Selecting, OneSeTakesTheLargestLambdaWithinReachOnTheBestPath) {
  Table table = make_noisy_table(Family::gaussian);
  for (Index row = 0; row < table.rows(); ++row) {
    table.y[row] += table.at(row, 0) * table.at(row, 1);
  }
  const Result result = run_audited(table, {.degrees = {1, 2},
                                            .lambdas = wide_grid(),
                                            .validation = KFold{5},
                                            .selection = Selection::one_se});
  const Point& best = result.points[best_point(result)];
  ASSERT_EQ(best.degree, 2);
  const auto expected = std::ranges::find_if(result.points, [&](const Point& point) {
    return point.path == best.path && point.cv_mean <= best.cv_mean + best.cv_se;
  });
  EXPECT_EQ(result.chosen[0], expected - result.points.begin());
  EXPECT_GT(expected->lambda, best.lambda);
}

TEST_P(Selecting, SimplestTakesTheLowestDegreeWithinReachAndOneSePointsToIt) {
  Random random(3);
  Table table{.features = 1};
  for (int row = 0; row < 61; ++row) {
    const double x = random.uniform(-2, 2);
    table.x.push_back(x);
    table.y.push_back(x * x + 0.15 * x * x * x + 0.6 * random.normal());
  }
  Options options{.l1_ratios = {0, 1},
                  .degrees = {1, 2, 3},
                  .lambdas = {1, 0.03, 0.01, 0.001},
                  .validation = cyclic_folds(table.rows(), 3),
                  .selection = Selection::simplest};
  const Result result = run(table, options);
  const Point& best = result.points[best_point(result)];
  ASSERT_EQ(best.degree, 3);
  const auto second = std::span(result.points).subspan(8, 8);
  const Index path = std::ranges::min_element(second, {}, &Point::cv_mean)->path;
  const auto expected = std::ranges::find_if(result.points, [&](const Point& point) {
    return point.path == path && point.cv_mean <= best.cv_mean + best.cv_se;
  });
  EXPECT_EQ(result.chosen[0], expected - result.points.begin());
  EXPECT_FALSE(warns(result, "simplest"));
  options.selection = Selection::one_se;
  EXPECT_TRUE(warns(run(table, options), "degree 2 is within one standard error too"));
  options.selection = Selection::simplest;
  options.validation = Holdout{};
  EXPECT_THROW(run(table, options), InputError);
}

TEST_P(Selecting, TiesGoToTheLargerLambda) {
  const Result result =
      run(make_table({.features = 0}), {.lambdas = {0.1, 10, 1}, .validation = KFold{3}});
  ASSERT_EQ(result.points[0].cv_mean, result.points[2].cv_mean);
  EXPECT_EQ(result.points[result.chosen[0]].lambda, 10);
}

TEST_P(Selecting, WithoutValidationTheLastPointIsTaken) {
  const Table table = make_noisy_table(Family::gaussian);
  const Result several = run_audited(table, {.lambdas = {1, 3, 2}, .validation = NoValidation{}});
  EXPECT_EQ(several.splits, 0);
  EXPECT_EQ(several.chosen[0], 2);
  EXPECT_TRUE(warns(several, "last point"));
  EXPECT_TRUE(run(table, {.lambdas = {1}, .validation = NoValidation{}}).warnings.empty());
}

TEST_P(Selecting, BestLambdaAtAnEndSaysWhichWayToWiden) {
  const Table table = make_table({.rows = 41, .signal = 1});
  const auto advice = [&](const std::vector<double>& lambdas, Index end) {
    const Result result = run(table, {.lambdas = lambdas, .validation = KFold{3}});
    EXPECT_EQ(result.chosen[0], end);
    std::string words = warning_with(result, "widen");
    std::erase_if(words, [](unsigned char c) { return std::isalpha(c) == 0 || c == 'e'; });
    return words;
  };
  // Numbers are dropped from the warnings, exponents included: the wording itself must differ.
  const std::string too_large = advice({300, 100, 30}, 2);
  const std::string too_small = advice({1e-3, 1e-4, 1e-5}, 0);
  EXPECT_FALSE(too_large.empty());
  EXPECT_FALSE(too_small.empty());
  EXPECT_NE(too_large, too_small);
}

TEST_P(Selecting, ValidationFindsTheDegreeWhereTrainingErrorCannot) {
  Random random(11);
  Table table{.features = 1};
  for (int row = 0; row < 41; ++row) {
    const double x = random.uniform(-3, 3);
    table.x.push_back(x);
    table.y.push_back(2 + x + x * x + 0.5 * random.normal());
  }
  const Result result = run_audited(
      table, {.degrees = {1, 2, 9}, .lambdas = {0}, .validation = cyclic_folds(table.rows(), 4)});
  EXPECT_TRUE(std::ranges::is_sorted(curve(result, &Point::train_mean), std::greater{}));
  EXPECT_EQ(result.points[result.chosen[0]].degree, 2);
}

}  // namespace
}  // namespace glmsweep::test
