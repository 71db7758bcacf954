#include "tests/support/sweep_test.hpp"

#include <gmock/gmock.h>

namespace glmsweep::test {

Options tight_options(Family family, Index rows) {
  return {.family = family,
          .lambdas = log_spaced(2, 0.02, 5),
          .validation = cyclic_folds(rows, 3),
          .tolerance = 1e-10};
}

std::vector<double> SweepTest::penalties() {
  return is_instrumented() ? std::vector{0.0, 1.0} : std::vector{0.0, 0.5, 1.0};
}

Options SweepTest::tight_penalties(Family family, Index rows) {
  Options options = tight_options(family, rows);
  options.l1_ratios = penalties();
  options.lambdas = is_instrumented() ? std::vector{0.3, 0.02} : std::vector{0.3, 0.08, 0.02};
  return options;
}

Result SweepTest::run(const Dataset& data, Options options) {
  options.device = device();
  if (options.threads == 0) options.threads = 2;  // These jobs are too small to be given more.
  options.keep_path = true;
  options.keep_folds = true;
  return sweep(data, options);
}

Result SweepTest::run(const Table& table, const Options& options) {
  return run(table.dataset(), options);
}

void SweepTest::expect_same_without_keeping(const Table& table, Options options,
                                            const Result& kept) {
  options.device = device();
  options.threads = kept.plan.threads;
  options.verify = options.keep_path = options.keep_folds = options.keep_predictions = false;
  const Result found = sweep(table.dataset(), options);
  EXPECT_EQ(found.chosen, kept.chosen);
  EXPECT_EQ(curve(found, &Point::nonzero), curve(kept, &Point::nonzero));
  EXPECT_EQ(curve(found, &Point::converged), curve(kept, &Point::converged));
  EXPECT_THAT(found.cv_means,
              ::testing::Pointwise(::testing::NanSensitiveDoubleEq(), kept.cv_means));
  EXPECT_TRUE(all_close(found.model.coefficients, kept.model.coefficients, 1e-9));
}

Result SweepTest::run_verified(const Dataset& data, Options options) {
  options.verify = true;
  Result result = run(data, options);
  SCOPED_TRACE(family_name(result.model.family));
  EXPECT_THAT(curve(result, &Point::converged), ::testing::Each(true));
  const Verification found = result.verification.value_or(Verification{});
  EXPECT_TRUE(found.passed) << "kkt " << found.kkt << ", objective " << found.objective;
  return result;
}

Result SweepTest::run_audited(const Table& table, const Options& options) {
  Result result = run(table, options);
  SCOPED_TRACE(family_name(result.model.family));
  for (const Point& point : result.points) {
    EXPECT_TRUE(point.converged) << "kkt " << point.kkt << " at degree " << point.degree
                                 << ", l1-ratio " << point.l1_ratio << ", lambda " << point.lambda;
  }
  EXPECT_TRUE(result.model.converged);
  if (options.verify) {
    const Verification found = result.verification.value_or(Verification{});
    EXPECT_TRUE(found.passed) << "the reference solver found kkt " << found.kkt << ", objective "
                              << found.objective << ", prediction " << found.prediction;
  }
  expect_honest(table, options, result);
  if (!is_instrumented()) expect_same_without_keeping(table, options, result);
  return result;
}

}  // namespace glmsweep::test
