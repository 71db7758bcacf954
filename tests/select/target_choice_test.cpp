// Scores, choices and warnings when there are many targets.
#include <algorithm>
#include <cmath>

#include "tests/select/scores.hpp"

namespace glmsweep::test {
namespace {

using ChoosingForTargets = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(ChoosingForTargets);

Options options_for_targets() {
  return {.lambdas = {30, 3, 0.3, 0.03}, .validation = KFold{3}, .keep_predictions = true};
}

TEST_P(ChoosingForTargets, EachTakesThePointThatItWouldAlone) {
  const Table table = make_table({.rows = 25, .features = 3, .targets = 5, .weighted = true});
  for (const Metric metric : {Metric::mae, Metric::r2}) {
    Options options = options_for_targets();
    options.metric = metric;
    options.selection = metric == Metric::mae ? Selection::min : Selection::one_se;
    const Result result = run_audited(table, options);
    expect_scores(table, options, result);
    EXPECT_NE(std::ranges::min(result.chosen), std::ranges::max(result.chosen));
    options.device = "cpu";
    for (Index target = 0; target < table.targets; ++target) {
      const Table alone = table.with_target(target);
      EXPECT_EQ(result.chosen[target], sweep(alone.dataset(), options).chosen[0]);
    }
  }
}

TEST_P(ChoosingForTargets, ASharedPointHasTheBestMeanScore) {
  const Table table = make_table({.rows = 25, .features = 3, .targets = 5});
  Options options = options_for_targets();
  options.repeats = 2;
  options.select_shared = true;
  Progress last;
  options.progress = [&](const Progress& progress) { last = progress; };
  const Result result = run_audited(table, options);
  expect_scores(table, options, result);
  const Index best =
      std::ranges::min_element(result.points, {}, &Point::cv_mean) - result.points.begin();
  EXPECT_EQ(result.chosen, std::vector<Index>(5, best));
  EXPECT_EQ(last.models_done, 4 * 7 * 5);
}

TEST_P(ChoosingForTargets, AConstantOneIsNamedAndLeftOutOfTheMeanR2) {
  Table table = make_table({.rows = 25, .features = 3, .targets = 3});
  for (Index row = 0; row < table.rows(); ++row) table.y[3 * row + 1] = 0.1;
  Options options = options_for_targets();
  options.metric = Metric::r2;
  const Result result = run(table, options);
  expect_scores(table, options, result);
  EXPECT_TRUE(std::isfinite(result.points[0].cv_mean));
  EXPECT_TRUE(std::isnan(result.chosen_points[1].cv_mean));
  EXPECT_EQ(result.chosen_points[1].nonzero, 0);
  EXPECT_TRUE(warns(result, "1 of 3 targets (number 2) y is constant"));
}

TEST_P(ChoosingForTargets, ThousandsAreScoredInBatchesWithAFewShortWarnings) {
  if (is_instrumented()) GTEST_SKIP() << "too slow here";
  Table table = make_table({.rows = 12, .features = 2, .targets = 2100});
  for (size_t k = 0; k < table.y.size(); k += 7) table.y[k] = 1;
  Options options = options_for_targets();
  options.lambdas = {30, 10, 3, 0.3, 0.03};
  options.metric = Metric::mae;
  const Result result = run(table, options);
  expect_scores(table, options, result);
  EXPECT_TRUE(warns(result, "300 of 2100 targets (numbers 1, 8, 15,"));
  EXPECT_TRUE(warns(result, "towards larger"));
  EXPECT_TRUE(warns(result, "towards smaller"));
  EXPECT_EQ(result.warnings.size(), 3U);
  for (const std::string& warning : result.warnings) EXPECT_LT(warning.size(), 200U);
}

}  // namespace
}  // namespace glmsweep::test
