// The chosen model and the rest of what a Result carries.
#include <cmath>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Reporting = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Reporting);

TEST_P(Reporting, TermsAreInScikitLearnOrder) {
  const Result result = run(make_table({.features = 3}),
                            {.degrees = {3}, .lambdas = {1}, .validation = NoValidation{}});
  const std::vector<Term> expected = {{0},       {1},       {2},       {0, 0},    {0, 1},
                                      {0, 2},    {1, 1},    {1, 2},    {2, 2},    {0, 0, 0},
                                      {0, 0, 1}, {0, 0, 2}, {0, 1, 1}, {0, 1, 2}, {0, 2, 2},
                                      {1, 1, 1}, {1, 1, 2}, {1, 2, 2}, {2, 2, 2}};
  EXPECT_EQ(result.model.terms, expected);
  EXPECT_EQ(result.model.features, 3);
}

TEST_P(Reporting, PredictExpandsTermsAndAppliesTheLink) {
  for (const Family family : kFamilies) {
    const Model model = run(make_table({.family = family, .features = 2}),
                            {.degrees = {2}, .lambdas = {0.1}, .validation = NoValidation{}})
                            .model;
    const std::vector<double>& b = model.coefficients;
    std::vector expected = {b[0], b[0] + 2 * b[1] - 3 * b[2] + 4 * b[3] - 6 * b[4] + 9 * b[5]};
    if (family == Family::binomial) {
      for (double& z : expected) {
        z = 1 / (1 + std::exp(-z));
      }
    }
    const std::vector<float> x = {0, 2, 0, -3};
    EXPECT_TRUE(
        all_close(model.predict(MatrixView::column_major(x.data(), 2, 2)), expected, 1e-14));
    EXPECT_THROW(model.predict(MatrixView::row_major(x.data(), 1, 4)), InputError);
  }
}

TEST_P(Reporting, AnyTwoLabelsAreBinomialAndTheLargerIsModelled) {
  Table table = make_table({.family = Family::binomial, .features = 3});
  const Options options{.lambdas = {0.1}, .validation = NoValidation{}, .tolerance = 1e-10};
  std::vector<double> expected = run(table, options).model.coefficients;
  for (double& coefficient : expected) {
    coefficient = -coefficient;
  }
  for (double& label : table.y) {
    label = label == 1 ? -2.5 : 7;
  }
  const Result result = run_audited(table, options);
  EXPECT_EQ(result.model.family, Family::binomial);
  EXPECT_EQ(result.model.classes, (std::vector{-2.5, 7.0}));
  EXPECT_TRUE(all_close(result.model.coefficients, expected, kSameModel));
}

TEST_P(Reporting, TwoValuesAreGaussianWhenAsked) {
  const Result result =
      run_audited(make_table({.family = Family::binomial, .features = 3}),
                  {.family = Family::gaussian, .lambdas = {0.1}, .validation = KFold{3}});
  EXPECT_EQ(result.model.family, Family::gaussian);
  EXPECT_TRUE(result.model.classes.empty());
}

TEST_P(Reporting, Sigma2IsTheResidualSumOfSquaresOverRows) {
  // The line 0.5 + x leaves residuals of -0.5, 0.5, 0.5 and -0.5.
  const Table table{.features = 1, .x = {0, 1, 2, 3}, .y = {0, 2, 3, 3}};
  const Result result = run(table, {.lambdas = {0}, .validation = NoValidation{}});
  EXPECT_TRUE(all_close(result.model.coefficients, {0.5, 1}, 1e-14));
  EXPECT_TRUE(all_close(result.sigma2, {0.25}, 1e-14));
}

TEST_P(Reporting, ModelsAreKeptOnlyOnRequest) {
  const Table table = make_table({.features = 3});
  Options options{.lambdas = {1, 0.1}, .validation = KFold{3}, .device = device(), .threads = 2};
  const Result kept = run(table, options);
  for (const bool verify : {false, true}) {
    options.verify = verify;
    const Result result = sweep(table.dataset(), options);
    EXPECT_TRUE(result.path.empty());
    EXPECT_TRUE(result.fold_path.empty());
    EXPECT_TRUE(result.folds.empty());
    EXPECT_EQ(result.verification.has_value(), verify);
    EXPECT_EQ(result.model.coefficients, kept.model.coefficients);
  }
}

TEST_P(Reporting, PlanSaysHowTheSweepRan) {
  const Result result = run(make_table({.family = Family::binomial}),
                            {.n_lambdas = 12, .validation = KFold{3}, .threads = 1});
  EXPECT_EQ(result.plan.device, device() == "cpu" ? "cpu" : "cuda:0");
  EXPECT_FALSE(result.plan.device_name.empty());
  EXPECT_EQ(result.plan.threads, 1);
  EXPECT_FALSE(result.plan.methods.empty());
  // Each model's certificate takes a pass, and a batch serves several models.
  EXPECT_GE(result.plan.passes, result.models);
  EXPECT_GT(result.plan.evaluations, 0);
  EXPECT_LT(result.plan.evaluations, result.plan.passes);
}

}  // namespace
}  // namespace glmsweep::test
