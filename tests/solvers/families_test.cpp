// The families with a log link, Cox, offsets and class weights: optimality, and the identities
// that relate them to other fits. tests/python/test_peers.py has their outside answers.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

class Families : public SweepTest {
 protected:
  static Table table_of(Family family, Index targets = 1) {
    return make_table({.family = family,
                       .rows = 67,
                       .features = 4,
                       .targets = targets,
                       .weighted = true,
                       .signal = 0.8,
                       .has_offset = true});
  }
  static Options options_of(Family family) {
    return {.family = family,
            .l1_ratios = {0.5},
            .lambdas = {0.1, 0.01},
            .validation = cyclic_folds(67, 2),
            .tolerance = 1e-10,
            .family_parameters = {.theta = 2}};
  }
};
GLMSWEEP_TEST_ON_DEVICES(Families);

TEST_P(Families, EveryFamilyIsOptimalWithOffsetsAndWeights) {
  for (const Family family : kLogLinkFamilies) {
    Options options = options_of(family);
    options.l1_ratios = {0, 1};
    options.lambdas = {0.05, 0};
    EXPECT_EQ(run_verified(table_of(family).dataset(), options).metric, Metric::deviance);
  }
  for (const Family family : kFamilies)
    run_verified(table_of(family).dataset(), options_of(family));
}

TEST_P(Families, SparseRowsGiveTheModelsOfTheirDenseCopy) {
  for (const Family family : {Family::cox, Family::poisson, Family::tweedie}) {
    const Table table = make_sparse_table(
        {.family = family, .rows = 67, .features = 300, .signal = 0.8, .has_offset = true});
    Options options = options_of(family);
    options.l1_ratios = is_instrumented() ? std::vector{0.5} : std::vector{0.0, 0.5};
    options.lambdas = {0.4};
    const Compressed sparse(table);
    const Result found = run({sparse.view(), table.y_view(), {}, table.extras()}, options);
    EXPECT_TRUE(found.plan.is_sparse);
    if (is_instrumented()) {
      options.device = "cpu";
      EXPECT_TRUE(all_close(found.cv_means, sweep(table.dataset(), options).cv_means, 1e-7));
      return;
    }
    EXPECT_TRUE(same_sweep(found, run_verified(table.dataset(), options), 1e-6));
  }
}

TEST_P(Families, TheAutomaticListStartsWhereTheFirstTermEnters) {
  for (const Family family : {Family::poisson, Family::binomial, Family::cox}) {
    const Table table = table_of(family);
    Options options{.family = family,
                    .l1_ratios = {1},
                    .n_lambdas = 2,
                    .lambda_min_ratio = 0.999,
                    .validation = NoValidation{}};
    EXPECT_THAT(curve(run(table, options), &Point::nonzero), ::testing::ElementsAre(0, 1));
  }
}

TEST_P(Families, AnExposureIsAnOffsetOfItsLogarithm) {
  const Table table = table_of(Family::poisson);
  std::vector<double> exposure;
  for (const double offset : table.offset) exposure.push_back(std::exp(offset));
  const Result found = run({table.x_view(), table.y, table.weights, {.exposure = exposure}},
                           options_of(Family::poisson));
  EXPECT_TRUE(same_sweep(found, run(table, options_of(Family::poisson)), kSameModel));
  const std::vector<double>& b = found.model.coefficients;
  double z = b[0];
  for (Index j = 0; j < 4; ++j) z += b[1 + j] * table.at(0, j);
  EXPECT_NEAR(found.model.predict(table.x_view(), {.exposure = exposure})[0],
              exposure[0] * std::exp(z), 1e-12);
}

TEST_P(Families, SeveralTargetsAreEachFittedAsIfAlone) {
  const Table table = table_of(Family::negative_binomial, 3);
  const Options options = options_of(Family::negative_binomial);
  const Result all = run(table, options);
  const Result last = run(table.with_target(2), options);
  EXPECT_TRUE(all_close(output_of(all, full_fit(all, 1), 2), full_fit(last, 1), kSameModel));
  EXPECT_NEAR(all.cv_means[1 * 3 + 2], last.cv_means[1], 1e-8);
}

TEST_P(Families, TweedieEndsInPoissonAndGamma) {
  const Table table = table_of(Family::gamma);
  for (const auto& [power, family] : {std::pair(1.0, Family::poisson), {2.0, Family::gamma}}) {
    Options options = options_of(Family::tweedie);
    options.family_parameters.tweedie_power = power + (power == 1 ? 1e-6 : 0);
    EXPECT_TRUE(same_sweep(run(table, options), run(table, options_of(family)), 1e-4));
  }
}

TEST_P(Families, StepsSurviveOverflowAndAnyScaleOfCounts) {
  Table table = table_of(Family::poisson);
  // A first step would put this row's mean far beyond float64.
  table.at(3, 0) = 1e4;
  table.y[3] = 1e6;
  table.weights[3] = 1e-4;
  Options options = options_of(Family::poisson);
  options.tolerance = 1e-7;
  options.validation = NoValidation{};
  run_verified(table.dataset(), options);

  table = table_of(Family::poisson);
  const Result plain = run(table, options);
  for (double& y : table.y) y *= 1e12;
  for (double& lambda : options.lambdas) lambda *= 1e12;
  std::vector<double> expected = full_fit(plain, 1);
  expected[0] += std::log(1e12);
  EXPECT_TRUE(all_close(full_fit(run_verified(table.dataset(), options), 1), expected, 1e-6));
}

TEST_P(Families, ATermThatSinglesOutZerosIsReported) {
  const Table counts = table_of(Family::poisson);
  const Table table =
      counts.with_new_column([&](Index i) { return counts.y[i] == 0 && i % 2 == 0 ? 1 : 0; });
  const Options options{.family = Family::poisson, .lambdas = {0}, .validation = NoValidation{}};
  EXPECT_TRUE(warns(run(table, options), "whose y is 0"));
  EXPECT_FALSE(warns(run(counts, options), "whose y is 0"));
}

TEST_P(Families, ATargetOfZerosAndAMeanFarBelowFloat64AreVerified) {
  Table table = table_of(Family::tweedie, 2);
  for (Index i = 0; i < table.rows(); ++i) table.y[2 * i] = 0;
  table.y[3] = table.offset[0] = 0;
  table.offset[1] = -900;
  Options options = options_of(Family::tweedie);
  options.family_parameters.tweedie_power = 1.9;
  EXPECT_TRUE(warns(run_verified(table.dataset(), options), "constant"));
}

TEST_P(Families, TheScoresOfOverfittedCostsAreSettled) {
  if (is_instrumented()) GTEST_SKIP() << "too slow";
  const Table table = make_table({.family = Family::gamma, .rows = 60, .features = 150});
  Options options{.family = Family::gamma, .n_lambdas = 40, .validation = KFold{3}};
  const Result found = run(table, options);
  options.tolerance = 1e-11;
  const Result exact = run(table, options);
  for (Index k = 0; k < 40; ++k) EXPECT_NEAR(found.cv_means[k] / exact.cv_means[k], 1, 1e-3) << k;
}

TEST_P(Families, RelativeRisksBeyondFloat64AreReported) {
  Table table = table_of(Family::cox);
  for (double& value : table.x) value += 1e5;
  const Result result = run(table, options_of(Family::cox));
  EXPECT_TRUE(warns(result, "subtract the means"));
  EXPECT_THROW(result.model.predict(table.x_view(), table.extras()), InputError);
}

TEST_P(Families, CountsAndSurvivalTimesGetAHint) {
  const Options options{.lambdas = {0.1}, .validation = NoValidation{}};
  Table counts = table_of(Family::poisson);
  EXPECT_TRUE(warns(run(counts, options), "offset"));
  counts.offset.clear();
  EXPECT_TRUE(warns(run(counts, options), "poisson"));
  Table times = table_of(Family::cox);
  times.offset = times.strata = {};
  EXPECT_TRUE(warns(run(times, options), "cox"));
}

TEST_P(Families, CoxSeesOnlyTheOrderOfTimesWithinAStratum) {
  Table table = table_of(Family::cox);
  const Result expected = run(table, options_of(Family::cox));
  EXPECT_EQ(expected.model.coefficients[0], 0);
  for (Index i = 0; i < table.rows(); ++i) {
    table.y[2 * i] = std::log(table.y[2 * i]) + 100 * table.strata[i];
    table.offset[i] += 3 * table.strata[i];
  }
  EXPECT_TRUE(same_sweep(run(table, options_of(Family::cox)), expected, kSameModel));
}

TEST_P(Families, CoxConvergesWhereFewEventsAreFittedAlmostExactly) {
  if (is_instrumented()) GTEST_SKIP() << "too slow";
  const Table table = make_table({.family = Family::cox, .rows = 60, .features = 30, .signal = 6});
  const Result result = run(table, {.family = Family::cox,
                                    .l1_ratios = {1},
                                    .lambdas = log_spaced(0.1, 1e-4, 8),
                                    .validation = KFold{3},
                                    .max_iterations = 300});
  EXPECT_THAT(curve(result, &Point::converged), ::testing::Each(true));
}

TEST_P(Families, TheCIndexCountsTheComparablePairsOfEachStratum) {
  const Table table = table_of(Family::cox);
  Options options = options_of(Family::cox);
  options.metric = Metric::cindex;
  const Result result = run(table, options);
  const std::vector<double> risk = result.model.predict(table.x_view(), table.extras());
  double agreeing = 0;
  double all = 0;
  for (Index i = 0; i < table.rows(); ++i) {
    for (Index j = 0; j < table.rows(); ++j) {
      const double gap = table.y[2 * j] - table.y[2 * i];
      const bool outlives = gap > 0 || (gap == 0 && table.y[2 * j + 1] == 0);
      if (table.y[2 * i + 1] == 0 || !outlives || table.strata[i] != table.strata[j]) continue;
      all += table.weights[i] * table.weights[j];
      agreeing += risk[i] > risk[j] ? table.weights[i] * table.weights[j] : 0;
    }
  }
  EXPECT_NEAR(result.points[result.chosen[0]].train_mean, agreeing / all, 1e-12);
  EXPECT_NEAR(result.model.score(table.dataset(), Metric::cindex)[0], agreeing / all, 1e-12);
}

TEST_P(Families, ClassWeightsAreRowWeightsInTrainingAlone) {
  Table table = make_table({.family = Family::binomial, .rows = 67, .features = 4});
  Options options = options_of(Family::binomial);
  options.validation = FoldIds{std::vector<Index>(67, -1)};
  std::get<FoldIds>(options.validation).ids[0] = 0;
  std::get<FoldIds>(options.validation)
      .ids[std::ranges::find(table.y, 1 - table.y[0]) - table.y.begin()] = 0;
  Options weighted = options;
  weighted.class_weights.of_labels = {{1, 3}};
  const Result found = run_verified(table.dataset(), weighted);
  const Table unweighted = table;
  for (const double y : table.y) table.weights.push_back(y == 1 ? 3 : 1);
  EXPECT_TRUE(all_close(found.fold_path, run(table, options).fold_path, kSameModel));

  Model of_fold = found.model;
  of_fold.coefficients = fold_fit(found, 0, 1);
  const Table held_out =
      unweighted.with_rows({0, std::ranges::find(table.y, 1 - table.y[0]) - table.y.begin()});
  EXPECT_NEAR(found.cv_means[1], of_fold.score(held_out.dataset(), Metric::logloss)[0], 1e-12);
}

}  // namespace
}  // namespace glmsweep::test
