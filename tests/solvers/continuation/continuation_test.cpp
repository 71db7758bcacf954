// Paths of models that are too large for a Hessian.
#include <cmath>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

class LargeModels : public SweepTest {
 protected:
  static double passes_a_model(const Result& result) {
    return static_cast<double>(result.plan.passes) / static_cast<double>(result.models);
  }
};
GLMSWEEP_TEST_ON_DEVICES(LargeModels);

TEST_P(LargeModels, ManyClassesTakeFewPassesDownToATinyLambda) {
  if (is_instrumented()) GTEST_SKIP() << "too large here";
  const Table table = make_table(
      {.family = Family::multinomial, .rows = 1500, .features = 12, .classes = 40, .signal = 3});
  const Result result = run_audited(table, {.family = Family::multinomial,
                                            .lambdas = log_spaced(0.1, 1e-7, 25),
                                            .validation = KFold{3}});
  EXPECT_EQ(result.plan.methods, std::vector<std::string>{"newton-cg"});
  EXPECT_LT(passes_a_model(result), 30);
}

TEST_P(LargeModels, AWideLogisticLassoTakesFewPasses) {
  if (is_instrumented()) GTEST_SKIP() << "too large here";
  const Table table =
      make_table({.family = Family::binomial, .rows = 300, .features = 2000, .signal = 3});
  const Result result =
      run_audited(table, {.family = Family::binomial, .l1_ratios = {1}, .validation = KFold{5}});
  EXPECT_EQ(result.plan.methods, (std::vector<std::string>{"working-set", "newton-cg"}));
  EXPECT_LT(passes_a_model(result), 40);
}

TEST_P(LargeModels, AnAbsentClassWeightsAndUnpenalisedTermsAreHonoured) {
  Table table = make_table(
      {.family = Family::multinomial, .rows = 61, .features = 52, .classes = 5, .weighted = true});
  // Only the first fold has class 4.
  for (Index row = 0; row < table.rows(); ++row)
    table.y[row] = row % 2 == 1 && table.y[row] == 4 ? 3 : table.y[row];
  table.y[0] = 4;
  for (const bool is_plain : {true, false}) {
    Options options{.family = Family::multinomial,
                    .paths = {{0, {1, 0.3, 0.1}}, {0.5, {0.3, 0.25, 0.1}}},
                    .validation = cyclic_folds(table.rows(), 2)};
    options.intercept = options.standardize = is_plain;
    options.penalty_factors.assign(table.features, 1);
    options.penalty_factors[7] = is_plain ? 0 : 3;
    EXPECT_TRUE(used_method(run_audited(table, options), "newton-cg"));
  }
}

// On a GPU, each of so few models has a team of several blocks.
TEST_P(LargeModels, AFewModelsOfAThousandCoefficientsAreSolved) {
  for (const double l1_ratio : {0.0, 0.01}) {
    const Table table =
        make_table({.family = Family::multinomial, .rows = 70, .features = 64, .classes = 16});
    const Result result = run_audited(
        table,
        {.family = Family::multinomial, .paths = {{l1_ratio, {1}}}, .validation = NoValidation{}});
    EXPECT_TRUE(used_method(result, "newton-cg"));
  }
}

TEST_P(LargeModels, TargetsThatShareTheirStepsGetTheirOwnModels) {
  // The elastic net selects too many terms for the active-set method.
  Table table = make_table({.rows = 8, .features = 400, .targets = 3, .weighted = true});
  for (Index row = 0; row < table.rows(); ++row) table.y[3 * row + 1] += 1e4;
  const Options options{
      .paths = {{1e-3, {30, 3}}}, .validation = cyclic_folds(table.rows(), 2), .tolerance = 1e-9};
  const Result together = run_audited(table, options);
  EXPECT_TRUE(used_method(together, "newton-cg"));
  const Result alone = run(table.with_target(1), options);
  EXPECT_LT(together.plan.evaluations, 2 * alone.plan.evaluations);
}

TEST_P(LargeModels, TermsThatAreMuchAlikeGoOnWithAHessian) {
  if (is_instrumented()) GTEST_SKIP() << "too slow here";
  Table table =
      make_table({.family = Family::multinomial, .rows = 600, .features = 66, .classes = 4});
  for (Index row = 0; row < table.rows(); ++row) {
    for (Index j = 1; j < table.features; ++j)
      table.at(row, j) = table.at(row, j - 1) + 0.03 * table.at(row, j);
  }
  Options options{
      .family = Family::multinomial, .l1_ratios = {1}, .n_lambdas = 20, .validation = KFold{3}};
  const Result result = run_audited(table, options);
  EXPECT_TRUE(used_method(result, "newton-cg"));
  EXPECT_TRUE(used_method(result, "proximal-quasi-newton"));

  // The second method counts the first one's models again, which must not complete the progress.
  Index reports_when_complete = 0;
  options.progress = [&](const Progress& progress) {
    reports_when_complete += progress.models_done == progress.models ? 1 : 0;
  };
  run(table, options);
  EXPECT_LE(reports_when_complete, 3);
}

TEST_P(LargeModels, SinglePrecisionWorksWithNoRoomForHessians) {
  if (is_instrumented()) GTEST_SKIP() << "too large here";
  const Table table = make_table({.family = Family::binomial, .rows = 1500, .features = 400});
  Options options{.family = Family::binomial, .l1_ratios = {1}, .n_lambdas = 5};
  options.lambda_min_ratio = 0.05;
  options.validation = KFold{2};
  const Result usual = run(table, options);
  options.precision = Precision::float32;
  options.threads = 2;
  options.memory = 32 << 20;
  const Result single = run(table, options);
  EXPECT_EQ(single.plan.methods, std::vector<std::string>{"newton-cg"});
  EXPECT_TRUE(all_close(curve(single, &Point::cv_mean), curve(usual, &Point::cv_mean), 1e-3));
}

TEST_P(LargeModels, ABudgetNeedsNoRoomForTheFoldsModels) {
  if (is_instrumented()) GTEST_SKIP() << "too large here";
  // The folds' models would take 24 MB, and two copies more on the device.
  const Table table =
      make_table({.family = Family::multinomial, .rows = 200, .features = 29, .classes = 10});
  Options options{.family = Family::multinomial,
                  .lambdas = log_spaced(0.11, 0.1, 1000),
                  .validation = KFold{10},
                  .device = device(),
                  .threads = 1};
  const Result roomy = sweep(table.dataset(), options);
  options.memory = 12 << 20;
  const Result tight = sweep(table.dataset(), options);
  EXPECT_TRUE(all_close(curve(tight, &Point::cv_mean), curve(roomy, &Point::cv_mean), 1e-4));
  options.keep_predictions = true;
  if (device() == "cpu") {
    EXPECT_THROW(sweep(table.dataset(), options), DeviceError);
  }
}

}  // namespace
}  // namespace glmsweep::test
