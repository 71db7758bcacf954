// Every metric, and the out-of-fold predictions, against their definitions.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <set>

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
        if (is_instrumented() && k != m % kinds.size()) continue;
        const Result result = run_scored(table, {.family = family,
                                                 .degrees = {1, 2},
                                                 .lambdas = {1, 0.1},
                                                 .validation = kinds[k],
                                                 .repeats = k == 1 ? 1 : 2,
                                                 .metric = metrics[m]});
        const std::vector<double> scores = curve(result, &Point::cv_mean);
        const bool maximises =
            std::set{Metric::r2, Metric::auc, Metric::correlation, Metric::average_precision}
                .contains(metrics[m]);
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
  const Result result = run_scored(table, {.l1_ratios = {1},
                                           .lambdas = {100, 0.1},
                                           .validation = Holdout{0.95},
                                           .metric = Metric::correlation});
  EXPECT_EQ(result.points[0].cv_mean, 0) << "a model with no terms";
}

TEST_P(Metrics, OtherMetricsScoreAsTheyWouldAloneAndChooseNothing) {
  for (const Family family : {Family::gaussian, Family::multinomial}) {
    const Index targets = family == Family::gaussian ? 2 : 1;
    const Table table =
        make_table({.family = family, .rows = 41, .features = 2, .targets = targets});
    const std::vector<Metric> metrics = metrics_of(family);
    Options options{
        .family = family, .lambdas = {1, 0.1}, .validation = KFold{2}, .device = device()};
    const Result plain = sweep(table.dataset(), options);
    options.other_metrics = {metrics.back(), metrics[2]};
    const Result all = sweep(table.dataset(), options);
    EXPECT_EQ(all.chosen, plain.chosen);
    ASSERT_EQ(all.other_scores.size(), 2);
    options.other_metrics = {};
    for (const OtherScores& other : all.other_scores) {
      options.metric = other.metric;
      const Result alone = sweep(table.dataset(), options);
      EXPECT_TRUE(all_close(other.cv_means, curve(alone, &Point::cv_mean), 1e-9));
      for (Index t = 0; t < targets; ++t)
        EXPECT_NEAR(other.chosen.at(t), alone.cv_means[all.chosen[t] * targets + t], 1e-9);
    }
  }
}

TEST_P(Metrics, TheChosenPointsErrorIsThatOfItsFoldsOrElseOfItsTrainingRows) {
  const Table table = make_table({.family = Family::binomial, .rows = 41, .features = 2});
  const std::vector<std::pair<Validation, int>> cases = {
      {KFold{2}, 1}, {Holdout{0.2}, 3}, {NoValidation{}, 1}};
  for (const auto& [validation, repeats] : cases) {
    Options options{
        .lambdas = {1, 0.1}, .validation = validation, .repeats = repeats, .keep_error = true};
    const Result alone = run(table, options);
    EXPECT_TRUE(alone.other_scores.empty());
    options.other_metrics = {Metric::error};
    const Result listed = run(table, options);
    EXPECT_EQ(alone.error, listed.other_scores.at(0).chosen.at(0));
    EXPECT_EQ(alone.error, listed.error);
    if (alone.splits > 0) continue;
    EXPECT_EQ(alone.error, alone.model.score(table.dataset(), Metric::error)[0]);
  }
  EXPECT_FALSE(run(make_table({.rows = 21, .features = 1}),
                   {.lambdas = {1}, .validation = KFold{2}, .keep_error = true})
                   .error);
}

TEST_P(Metrics, LeftOutRowsArePooledWhereOneRowHasNoScore) {
  const Table classes =
      make_table({.family = Family::binomial, .rows = 9, .features = 1, .weighted = true});
  for (const Metric metric : {Metric::balanced_error, Metric::average_precision})
    run_scored(classes, {.lambdas = {0.1}, .validation = LeaveOneOut{}, .metric = metric});

  // The first has a closed form, and the lasso is refitted.
  const Table amounts = make_table({.rows = 9, .features = 1, .targets = 2, .weighted = true});
  Options options{.lambdas = {0}, .validation = LeaveOneOut{}, .metric = Metric::correlation};
  const Result closed = run(amounts, options);
  EXPECT_TRUE(warns(closed, "correlation under leave-one-out is too low"));
  options.l1_ratios = {1};
  options.lambdas = {1e-12};
  options.tolerance = 1e-12;
  EXPECT_TRUE(all_close(closed.cv_means, run_scored(amounts, options).cv_means, 1e-8));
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
    if (is_instrumented() && metric > Metric::auc) continue;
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
  const auto refuses = [](Family family, Metric other, const char* words) {
    EXPECT_THAT(
        [&] { run(make_table({.family = family}), {.family = family, .other_metrics = {other}}); },
        ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(words)));
  };
  refuses(Family::binomial, top_k_error(1), "top1-error is not for the binomial family");
  refuses(Family::multinomial, top_k_error(3), "from 1 to 2, as there are 3 classes");
  refuses(Family::gaussian, Metric::mse, "mse is given twice");
}

}  // namespace
}  // namespace glmsweep::test
