// Every metric, and the out-of-fold predictions, against their definitions.
#include <algorithm>
#include <cmath>

#include "tests/select/scores.hpp"

namespace glmsweep::test {
namespace {

class Metrics : public SweepTest {
 protected:
  static Result run_scored(const Table& table, Options options) {
    options.keep_predictions = true;
    Result result = run(table, options);
    expect_scores(table, options, result);
    return result;
  }

  static void expect_each_metric(Family family) {
    Table table = make_table({.family = family, .rows = 61, .features = 2, .weighted = true});
    table.weights[7] = 0;
    const std::vector<Validation> kinds = {KFold{3}, TimeSeries{2}, Holdout{0.4}};
    const std::vector<Metric> metrics = metrics_of(family);
    for (size_t m = 0; m < metrics.size(); ++m) {
      for (size_t k = 0; k < kinds.size(); ++k) {
        if (is_instrumented() && k != m) continue;
        const Result result = run_scored(table, {.family = family,
                                                 .degrees = {1, 2},
                                                 .lambdas = {1, 0.1},
                                                 .validation = kinds[k],
                                                 .repeats = k == 1 ? 1 : 2,
                                                 .metric = metrics[m]});
        const std::vector<double> scores = curve(result, &Point::cv_mean);
        const bool maximises = metrics[m] == Metric::r2 || metrics[m] == Metric::auc;
        EXPECT_EQ(scores[result.chosen[0]],
                  maximises ? std::ranges::max(scores) : std::ranges::min(scores));
      }
    }
  }
};
GLMSWEEP_TEST_ON_DEVICES(Metrics);

TEST_P(Metrics, GaussianScoresFollowTheirDefinitions) { expect_each_metric(Family::gaussian); }
TEST_P(Metrics, BinomialScoresFollowTheirDefinitions) { expect_each_metric(Family::binomial); }
TEST_P(Metrics, MultinomialScoresFollowTheirDefinitions) {
  expect_each_metric(Family::multinomial);
}

TEST_P(Metrics, AucCountsTiesAsHalfAndPairsByWeight) {
  Table table =
      make_table({.family = Family::binomial, .rows = 701, .features = 2, .weighted = true});
  for (double& value : table.x) value = std::round(value / 2);
  const Options options{.lambdas = {0.1}, .validation = KFold{2}, .metric = Metric::auc};
  EXPECT_GT(run_scored(table, options).points[0].cv_mean, 0.6);
  EXPECT_NEAR(run(table.with_columns({}), options).points[0].cv_mean, 0.5, 1e-14);
}

TEST_P(Metrics, LongFoldsAreScoredInChunks) {
  const Table table = make_table({.rows = 4501, .features = 1, .weighted = true});
  run_scored(table, {.lambdas = {1, 0}, .validation = Holdout{0.95}, .metric = Metric::mae});
}

TEST_P(Metrics, ASplitWithOneHeldOutClassIsLeftOutOfAuc) {
  Table table = make_table({.rows = 24, .features = 2});
  for (Index row = 0; row < table.rows(); ++row) table.y[row] = row < 12 && row % 3 > 0 ? 1 : 0;
  const Result result = run_scored(
      table, {.lambdas = {1, 0.1}, .validation = cyclic_folds(24, 3), .metric = Metric::auc});
  EXPECT_TRUE(std::isfinite(result.points[0].cv_se));
  EXPECT_TRUE(warns(result, "auc is undefined for the target in 1 of 3 splits"));
}

TEST_P(Metrics, MseChoosesWhereNoSplitHasAnR2) {
  const Table table = make_table({.rows = 12, .features = 2, .signal = 4});
  Options options{.lambdas = {100, 0.1, 0}, .validation = KFold{12}};
  const Result by_mse = run(table, options);
  ASSERT_NE(by_mse.chosen[0], 0);
  options.metric = Metric::r2;
  const Result result = run_scored(table, options);
  EXPECT_EQ(result.chosen, by_mse.chosen);
  EXPECT_TRUE(warns(result, "the best mse was chosen"));
}

TEST_P(Metrics, OneSeReachesDownwardsWhereLargerIsBetter) {
  const Result result =
      run(make_table({.rows = 61, .features = 3}), {.lambdas = log_spaced(100, 1e-3, 12),
                                                    .validation = KFold{4},
                                                    .metric = Metric::r2,
                                                    .selection = Selection::one_se});
  const auto best = std::ranges::max_element(result.points, {}, &Point::cv_mean);
  const auto expected = std::ranges::find_if(result.points, [&](const Point& point) {
    return point.cv_mean >= best->cv_mean - best->cv_se;
  });
  EXPECT_EQ(result.chosen[0], expected - result.points.begin());
  EXPECT_GT(expected->lambda, best->lambda);
}

TEST_P(Metrics, MultinomialRowOfAnUnseenClassScoresOneInTenMillion) {
  Table table = make_table({.family = Family::multinomial, .rows = 31, .features = 2});
  table.y[4] = 3;
  for (const Metric metric : metrics_of(Family::multinomial)) {
    const Result result = run_scored(table, {.family = Family::multinomial,
                                             .lambdas = {0.1},
                                             .validation = cyclic_folds(31, 2),
                                             .metric = metric});
    EXPECT_NEAR(result.predictions.at(4 * 4 + 3), 1e-7, 1e-20);
    EXPECT_TRUE(warns(result, "class 3 has no training rows in 1 of 2 splits"));
  }
}

TEST_P(Metrics, AMetricOfAnotherFamilyIsRefused) {
  EXPECT_THROW(run(make_table({}), {.metric = Metric::auc}), InputError);
  EXPECT_THROW(run(make_table({.family = Family::binomial}), {.metric = Metric::r2}), InputError);
}

}  // namespace
}  // namespace glmsweep::test
