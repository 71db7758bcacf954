// Data on which normal equations or fixed step sizes lose their way.
#include <cmath>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Conditioning = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Conditioning);

/// One feature on [1, 3], whose powers are nearly collinear, and y = 1 + x + ... + x^degree.
Table make_polynomial(int degree, double noise) {
  Random random(3);
  Table table{.features = 1};
  for (int row = 0; row < 131; ++row) {
    // Few bits in x keep the powers, and so a noiseless target, exact.
    const double x = 1 + static_cast<double>(random.integer(0, 64)) / 32;
    double y = 1;
    for (int power = 0; power < degree; ++power) {
      y = y * x + 1;
    }
    table.x.push_back(x);
    table.y.push_back(y + noise * random.normal());
  }
  return table;
}

double coefficient_error(const Result& result) { return result.verification.value().coefficient; }

TEST_P(Conditioning, ExactPolynomialIsRecoveredByQr) {
  for (const bool standardize : {true, false}) {
    const Result result = run_audited(
        make_polynomial(7, 0),
        {.standardize = standardize, .degrees = {7}, .lambdas = {0}, .validation = KFold{3}});
    EXPECT_TRUE(used_method(result, "qr"));
    EXPECT_FALSE(warns(result, "rank"));
    EXPECT_TRUE(all_close(result.path, std::vector(result.path.size(), 1.0), 1e-6));
    EXPECT_TRUE(all_close(result.fold_path, std::vector(result.fold_path.size(), 1.0), 1e-6));
  }
}

TEST_P(Conditioning, HighDegreesAreSolvedDownToZeroLambda) {
  for (const bool standardize : {true, false}) {
    for (const bool intercept : {true, false}) {
      SCOPED_TRACE(::testing::Message()
                   << "standardize " << standardize << ", intercept " << intercept);
      const Result result =
          run_audited(make_polynomial(3, 1), {.intercept = intercept,
                                              .standardize = standardize,
                                              .degrees = {1, 5, 9},
                                              .lambdas = {1, 1e-4, 1e-8, 1e-12, 1e-16, 0},
                                              .validation = KFold{4},
                                              .verify = true});
      // The certificate hardly sees the weak directions, but the predictions do.
      EXPECT_LE(result.verification.value().prediction, 1e-7);
    }
  }
}

TEST_P(Conditioning, NearlyCollinearColumnsKeepTheirDigits) {
  Random random(5);
  const Table plain = make_table({.features = 6, .weighted = true});
  Table table = plain.with_new_column(
      [&](Index row) { return plain.at(row, 0) - plain.at(row, 1) + 1e-7 * random.normal(); });
  for (Index row = 0; row < table.rows(); ++row) {
    table.y[row] = 2 + table.at(row, 0) + 3 * table.at(row, 6);
  }
  for (const bool standardize : {true, false}) {
    const Result result =
        run_audited(table, {.standardize = standardize, .lambdas = {0}, .validation = KFold{3}});
    EXPECT_TRUE(used_method(result, "qr"));
    EXPECT_TRUE(all_close(result.model.coefficients, {2, 1, 0, 0, 0, 0, 0, 3}, 1e-7));
  }
}

TEST_P(Conditioning, NearPerfectFitIsScoredWithoutCancellation) {
  Random random(7);
  Table table = make_table({.features = 5});
  for (Index row = 0; row < table.rows(); ++row) {
    table.y[row] = 100 * table.at(row, 0) - 50 * table.at(row, 3) + 1e-7 * random.normal();
  }
  const Result result = run_audited(table, {.lambdas = {1, 1e-6, 1e-12}, .validation = KFold{4}});
  EXPECT_NEAR(result.points.back().cv_mean, 1e-14, 3e-15);
}

TEST_P(Conditioning, UnstandardisedColumnsOnManyScales) {
  for (const Family family : kFamilies) {
    Table table = make_table({.family = family, .features = 8});
    const std::vector<double> scales = log_spaced(1e-3, 1e4, 8);
    for (Index row = 0; row < table.rows(); ++row) {
      for (Index column = 0; column < table.features; ++column) {
        table.at(row, column) *= scales[column];
      }
    }
    for (const int length : {2, 40}) {
      const Result result = run_audited(table, {.standardize = false,
                                                .lambdas = log_spaced(1e6, 1e-8, length),
                                                .validation = KFold{3},
                                                .tolerance = 1e-9,
                                                .verify = true});
      EXPECT_LE(coefficient_error(result), 1e-6);
    }
  }
}

TEST_P(Conditioning, HeavyTailedFeatures) {
  for (const Family family : kFamilies) {
    Table table = make_table({.family = family, .features = 9, .signal = 3});
    for (double& value : table.x) {
      value = value < 0.5 ? 0 : std::exp(2 * value);
    }
    run_audited(table,
                {.lambdas = log_spaced(1, 1e-7, 12), .validation = KFold{5}, .verify = true});
  }
}

TEST_P(Conditioning, NearlySeparableClasses) {
  const Table table = make_table({.family = Family::binomial, .signal = 15});
  run_audited(table, {.lambdas = log_spaced(1, 1e-8, 12), .validation = KFold{4}, .verify = true});
}

TEST_P(Conditioning, LogisticPolynomialOfHighDegree) {
  Random random(9);
  Table table = make_polynomial(1, 0);
  for (Index row = 0; row < table.rows(); ++row) {
    table.y[row] = random.uniform() < 0.5 + 0.3 * std::sin(4 * table.x[row]) ? 1 : 0;
  }
  run_audited(table, {.degrees = {2, 7},
                      .lambdas = log_spaced(1, 1e-10, 11),
                      .validation = KFold{3},
                      .verify = true});
}

}  // namespace
}  // namespace glmsweep::test
