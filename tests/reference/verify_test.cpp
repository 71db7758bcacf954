// Verification passes a sound Result and fails a corrupted one.
#include "host/reference/verify.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "glmsweep/glmsweep.hpp"
#include "tests/support/audit.hpp"
#include "tests/support/results.hpp"

namespace glmsweep::test {
namespace {

/// Five features, of which the fourth is constant and the fifth a copy of the first.
Table make_awkward_table(Family family) {
  const Table table = make_table({.family = family, .features = 3, .weighted = true});
  return table.with_new_column([](Index) { return 2.5; }).with_new_column([&](Index row) {
    return table.at(row, 0);
  });
}

class Verify : public ::testing::TestWithParam<Family> {
 protected:
  Verification verify() const { return detail::verify(table.dataset(), options, result); }
  Index width() const { return std::ssize(result.model.coefficients); }

  Table table = make_awkward_table(GetParam());
  Options options{.family = GetParam(),
                  .degrees = {1, 2},
                  .lambdas = log_spaced(1, 1e-3, 12),
                  .validation = KFold{4},
                  .device = "cpu",
                  .keep_path = true,
                  .keep_folds = true};
  Result result = sweep(table.dataset(), options);
};

INSTANTIATE_TEST_SUITE_P(, Verify, ::testing::ValuesIn(kFamilies),
                         [](const auto& test) { return family_name(test.param); });

TEST_P(Verify, PassesASoundResult) {
  const Verification found = verify();
  EXPECT_TRUE(found.passed);
  EXPECT_GE(found.models, 7);
  EXPECT_LE(found.models, 8);
  EXPECT_LE(found.kkt, options.tolerance_in_use());
  EXPECT_LE(std::abs(found.objective), 1e-8);
  EXPECT_LE(found.prediction, 1e-4);
}

TEST_P(Verify, FailsIfAnyChosenCoefficientIsSlightlyWrong) {
  for (double& coefficient : result.model.coefficients) {
    const double sound = coefficient;
    coefficient += 1e-4;
    EXPECT_FALSE(verify().passed) << "coefficient " << sound;
    coefficient = sound;
  }
}

TEST_P(Verify, MeasuresHowWrongAModelIs) {
  result.model.coefficients[2] += 0.1;
  std::ranges::copy(result.model.coefficients, result.path.begin() + result.chosen[0] * width());
  const Verification found = verify();
  EXPECT_NEAR(found.kkt, audit(table, options, result)[result.chosen[0]].full_fit_kkt.value, 1e-12);
  EXPECT_GT(found.objective, 1e-4);
  EXPECT_GT(found.prediction, 1e-3);
  EXPECT_GT(found.coefficient, 1e-2);
}

TEST_P(Verify, FailsIfEitherEndOfThePathIsWrong) {
  for (const Index point : {Index{0}, std::ssize(result.points) - 1}) {
    ASSERT_NE(point, result.chosen[0]);
    result.path[point * width() + 1] += 1e-3;
    EXPECT_FALSE(verify().passed) << "point " << point;
    result.path[point * width() + 1] -= 1e-3;
  }
}

TEST_P(Verify, FailsIfFoldModelsSawTheirHeldOutRows) {
  std::ranges::copy(result.path, result.fold_path.begin());
  EXPECT_FALSE(verify().passed);
}

TEST_P(Verify, FailsIfLambdasAreMislabelled) {
  for (Point& point : result.points) {
    point.lambda *= 1.01;
  }
  EXPECT_FALSE(verify().passed);
}

TEST_P(Verify, FailsIfWeightsWereIgnored) {
  std::ranges::fill(table.weights, 1);
  EXPECT_FALSE(verify().passed);
}

TEST_P(Verify, FailsIfACoefficientIsNotFinite) {
  using Limits = std::numeric_limits<double>;
  for (const double value : {Limits::quiet_NaN(), Limits::infinity()}) {
    result.model.coefficients[1] = value;
    const Verification found = verify();
    EXPECT_FALSE(found.passed);
    EXPECT_EQ(found.kkt, Limits::infinity());
  }
}

TEST_P(Verify, FailsIfAConstantTermIsNotExactlyZero) {
  result.model.coefficients[4] = 1e-30;
  EXPECT_FALSE(verify().passed);
}

TEST_P(Verify, GivesHugeCancellingCoefficientsNoExtraAllowance) {
  options.degrees = {1};
  options.lambdas = {0};
  result = sweep(table.dataset(), options);
  ASSERT_TRUE(verify().passed);
  result.model.coefficients[1] = 1e16;
  result.model.coefficients[5] = -1e16;
  EXPECT_FALSE(verify().passed);
}

TEST_P(Verify, DoesNotJudgePointsReportedAsNotConverged) {
  const Index last = std::ssize(result.points) - 1;
  ASSERT_NE(last, result.chosen[0]);
  result.path[last * width()] += 1;
  result.points[last].converged = false;
  EXPECT_TRUE(verify().passed);
}

TEST_P(Verify, HoldsAnUnconvergedChosenModelToItsReportedCertificate) {
  result.model.coefficients[2] += 0.1;
  result.model.converged = false;
  const Verification understated = verify();
  EXPECT_FALSE(understated.passed);
  result.model.kkt = understated.kkt;
  EXPECT_TRUE(verify().passed);
}

TEST(VerifyOnAPlateau, FailsAModelThatMeetsItsCertificateFarFromTheOptimum) {
  Table table = make_table({.family = Family::binomial, .features = 1, .signal = 3});
  Options options{.lambdas = {0}, .validation = NoValidation{}, .device = "cpu", .keep_path = true};
  const double slope = sweep(table.dataset(), options).model.coefficients[1];
  table.at(0, 0) = std::copysign(1e8, table.y[0] == 1 ? slope : -slope);
  Result result = sweep(table.dataset(), options);
  ASSERT_TRUE(detail::verify(table.dataset(), options, result).passed);

  // The far row is fitted with certainty, and the feature is ignored on all others.
  const double ones = std::accumulate(table.y.begin() + 1, table.y.end(), 0.0);
  result.model.coefficients = {std::log(ones / (300 - ones)), std::copysign(1e-6, slope)};
  const Verification found = detail::verify(table.dataset(), options, result);
  EXPECT_LE(found.kkt, options.tolerance_in_use());
  EXPECT_FALSE(found.passed);
}

TEST(VerifyScores, FailIfAFoldMeetsItsCertificateButKeepsWhatItsHeldOutRowsTaught) {
  const Table table = make_table({.family = Family::binomial, .rows = 20, .features = 60});
  const Options options{.lambdas = {1e-9},
                        .validation = KFold{2},
                        .device = "cpu",
                        .keep_path = true,
                        .keep_folds = true};
  Result result = sweep(table.dataset(), options);
  const Verification sound = detail::verify(table.dataset(), options, result);
  EXPECT_TRUE(sound.passed);
  EXPECT_LE(std::abs(sound.score), 1e-3);

  std::ranges::copy(result.path, result.fold_path.begin());
  const Verification leaky = detail::verify(table.dataset(), options, result);
  EXPECT_LE(leaky.kkt, options.tolerance_in_use());
  EXPECT_LT(leaky.score, -0.9);
  EXPECT_FALSE(leaky.passed);
}

}  // namespace
}  // namespace glmsweep::test
