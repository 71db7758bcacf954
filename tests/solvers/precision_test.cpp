// float32 products: the certificate still bounds the true one, whatever the data and the tolerance.
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

class SinglePrecision : public SweepTest {
 protected:
  static Result run_certified(const Table& table, Options options) {
    options.precision = Precision::float32;
    Result result = run(table, options);
    const std::vector<PointAudit> audited = audit(table, options, result);
    for (size_t k = 0; k < audited.size(); ++k) {
      const Point& point = result.points[k];
      SCOPED_TRACE(::testing::Message() << family_name(result.model.family) << ", point " << k);
      EXPECT_TRUE(point.converged);
      EXPECT_LE(point.kkt, options.tolerance.value_or(1e-4));
      EXPECT_LE(audited[k].kkt.value, 1.01 * point.kkt + audited[k].kkt.rounding);
      EXPECT_NEAR(point.cv_mean, audited[k].cv_mean.value, 1e-4 * audited[k].cv_mean.value);
    }
    return result;
  }
};
GLMSWEEP_TEST_ON_DEVICES(SinglePrecision);

TEST_P(SinglePrecision, CertifiesItsDefaultToleranceOnShiftedAndScaledColumns) {
  for (const Family family : kAllFamilies) {
    Table table = make_table({.family = family, .features = 7, .weighted = true});
    for (Index row = 0; row < table.rows(); ++row) {
      table.at(row, 0) += 1.7e9;
      table.at(row, 1) *= 1e40;
      table.at(row, 2) *= 1e-40;
    }
    Options options = tight_penalties(family, table.rows());
    const Result exact = run(table, options);
    options.tolerance.reset();
    const Result found = run_certified(table, options);
    EXPECT_TRUE(all_close(curve(found, &Point::cv_mean), curve(exact, &Point::cv_mean), 1e-3));
    EXPECT_GT(found.model.kkt, 1e-7) << "no product was in float32";
  }
}

TEST_P(SinglePrecision, WhatItCannotCertifyIsFinishedInDouble) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .rows = 101, .features = 3});
    run_certified(table, tight_penalties(family, table.rows()));
  }
  run_certified(make_table({.rows = 41, .features = 1}),
                {.l1_ratios = {0, 1}, .degrees = {9}, .lambdas = {1e-7}, .validation = KFold{2}});
}

// From 1,000 rows, a float64 solve takes its early passes in float32.
TEST_P(SinglePrecision, Float32PassesOfAFloat64SolveCertifyNothing) {
  for (const Family family : {Family::binomial, Family::multinomial}) {
    const Table table = make_table({.family = family, .rows = 1003, .features = 3});
    Options options{.family = family, .paths = {{0, {0.1, 0.05, 0.02}}, {1, {0.02}}}};
    options.validation = Holdout{};
    options.tolerance = 1e-11;
    run_audited(table, options);
    for (const Index passes : {1, 3}) {
      options.max_iterations = passes;
      expect_honest(table, options, run(table, options));
    }
  }
}

TEST_P(SinglePrecision, Float32PassesDoNotStallWhereLargeTermsCancel) {
  Table table = make_table({.family = Family::binomial, .rows = 1003, .features = 3});
  for (Index row = 0; row < table.rows(); ++row) {
    table.at(row, 1) = table.at(row, 0) + 1e-5 * table.at(row, 1);
  }
  run_audited(table, {.lambdas = {1e-9, 1e-13}, .validation = Holdout{}, .tolerance = 1e-9});
}

}  // namespace
}  // namespace glmsweep::test
