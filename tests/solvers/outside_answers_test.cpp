// Sweeps against answers that others have published.
#include <cmath>

#include "tests/support/outside_data.hpp"
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using OutsideAnswers = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(OutsideAnswers);

TEST_P(OutsideAnswers, NistCertifiedCoefficients) {
  GLMSWEEP_NEED_OUTSIDE_DATA();
  for (const PublishedFit& fit : nist_fits()) {
    SCOPED_TRACE(fit.name);
    Options options = fit.options();
    options.verify = true;
    EXPECT_TRUE(fit.matches(run_audited(fit.table, options).model.coefficients));
  }
}

TEST_P(OutsideAnswers, NistDigitsSurviveInsideAGrid) {
  GLMSWEEP_NEED_OUTSIDE_DATA();
  const PublishedFit filip = nist_fit("Filip");
  const Result result = run_audited(
      filip.table,
      {.degrees = {2, 10}, .lambdas = {1, 1e-6, 0}, .validation = KFold{4}, .verify = true});
  EXPECT_TRUE(filip.matches(full_fit(result, 5)));
}

TEST_P(OutsideAnswers, FilipVerifiesWithDefaultOptions) {
  GLMSWEEP_NEED_OUTSIDE_DATA();
  run_audited(nist_fit("Filip").table, {.degrees = {10}, .verify = true});
}

TEST_P(OutsideAnswers, EslTablesToTheirPrintedDigits) {
  GLMSWEEP_NEED_OUTSIDE_DATA();
  for (const PublishedFit& fit : esl_fits()) {
    EXPECT_TRUE(fit.matches(run_audited(fit.table, fit.options()).model.coefficients));
  }
}

TEST_P(OutsideAnswers, ProstateTestError) {
  GLMSWEEP_NEED_OUTSIDE_DATA();
  const Prostate data = prostate();
  const Result result = run(data.train, {.lambdas = {0}, .validation = NoValidation{}});
  const std::vector<double> predictions = result.best_model().predict(data.test.x_view());
  ASSERT_EQ(predictions.size(), data.test.y.size());
  double squares = 0;
  for (size_t row = 0; row < predictions.size(); ++row) {
    squares += std::pow(predictions[row] - data.test.y[row], 2);
  }
  EXPECT_NEAR(squares / static_cast<double>(predictions.size()), data.test_error, 5e-4);
}

TEST_P(OutsideAnswers, BurkardtCirrhosis) {
  GLMSWEEP_NEED_OUTSIDE_DATA();
  const PublishedFit fit = burkardt_fit();
  EXPECT_TRUE(fit.matches(run_audited(fit.table, fit.options()).model.coefficients));
}

TEST_P(OutsideAnswers, GlmnetPathsScoresAndChoices) {
  GLMSWEEP_NEED_OUTSIDE_DATA();
  const std::vector<GlmnetCase> cases = glmnet_cases();
  ASSERT_EQ(cases.size(), 7U);
  for (const GlmnetCase& expected : cases) {
    // These two take minutes under a checker.
    if (is_instrumented() && expected.family == Family::multinomial) {
      continue;
    }
    SCOPED_TRACE(expected.name);
    Options options{.family = expected.family,
                    .l1_ratios = {expected.l1_ratio},
                    .lambdas = expected.lambdas,
                    .validation = expected.folds,
                    .tolerance = 1e-9,
                    .verify = true};
    const Result best = run_audited(expected.table, options);
    ASSERT_EQ(best.path.size(), expected.path.size());
    for (size_t entry = 0; entry < best.path.size(); ++entry) {
      ASSERT_NEAR(best.path[entry], expected.path[entry], 1e-5) << "entry " << entry;
      ASSERT_EQ(best.path[entry] == 0, expected.path[entry] == 0) << "entry " << entry;
    }
    EXPECT_TRUE(all_close(curve(best, &Point::cv_mean), expected.cv_mean, 1e-6));
    EXPECT_TRUE(all_close(curve(best, &Point::cv_se), expected.cv_se, 1e-5));
    EXPECT_EQ(best.points[best.chosen[0]].lambda, expected.lambda_min);

    if (!is_instrumented()) {
      options.selection = Selection::one_se;
      options.verify = false;
      const Result simpler = run(expected.table, options);
      EXPECT_EQ(simpler.points[simpler.chosen[0]].lambda, expected.lambda_one_se);
    }
  }
}

TEST_P(OutsideAnswers, SpambaseConvergesAndVerifies) {
  GLMSWEEP_NEED_OUTSIDE_DATA();
  const Result result =
      run_audited(spambase(), {.n_lambdas = 9, .validation = KFold{3}, .verify = true});
  EXPECT_EQ(result.model.family, Family::binomial);
  // Guessing the class share scores 0.67.
  EXPECT_LT(result.points[result.chosen[0]].cv_mean, 0.3);
}

}  // namespace
}  // namespace glmsweep::test
