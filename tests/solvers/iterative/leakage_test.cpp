// A fold's model must not profit from its held-out rows, even where the certificate is too coarse
// to tell: at a tiny lambda, when the fit to all rows reproduces every label.
#include <numbers>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Leakage = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Leakage);

TEST_P(Leakage, NoiseOnWideDataScoresNoBetterThanGuessing) {
  for (const Family family : kFamilies) {
    const Table noise = make_table({.family = family, .rows = 24, .features = 60, .signal = 0});
    for (const Solver solver : {Solver::automatic, Solver::gradient_descent}) {
      if (solver == Solver::gradient_descent && is_instrumented()) continue;
      const Result result = run(noise, {.lambdas = {1, 1e-3, 1e-6, 1e-9},
                                        .validation = KFold{3},
                                        .tolerance = 1e-4,
                                        .solver = solver});
      const double guessing = family == Family::gaussian ? 1 : std::numbers::ln2;
      for (const Point& point : result.points) {
        EXPECT_GT(point.cv_mean, guessing / 2)
            << family_name(family) << ", lambda " << point.lambda;
      }
    }
  }
}

TEST_P(Leakage, NoiseScoresNoBetterThanGuessingUnderEveryPenalty) {
  for (const Family family : kAllFamilies) {
    if (family == Family::multinomial && is_instrumented()) continue;
    const Table noise = make_table({.family = family, .rows = 24, .features = 60, .signal = 0});
    const Result result = run(noise, {.family = family,
                                      .l1_ratios = penalties(),
                                      .lambdas = is_instrumented() ? std::vector{0.1, 1e-3}
                                                                   : std::vector{0.1, 1e-4, 1e-8},
                                      .validation = KFold{3},
                                      .tolerance = 1e-4});
    for (const Point& point : result.points) {
      EXPECT_GT(point.cv_mean, std::numbers::ln2 / 2)
          << family_name(family) << ", l1-ratio " << point.l1_ratio << ", lambda " << point.lambda;
    }
  }
}

TEST_P(Leakage, AFoldsPredictionsDoNotFollowItsHeldOutLabels) {
  for (std::uint64_t seed = 1; seed <= (is_instrumented() ? 1 : 24); ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    const Family family = kAllFamilies[seed % 3];
    const bool is_tall = seed % 2 == 0;
    Table table = make_table({.family = family,
                              .rows = is_tall ? 402 : 24,
                              .features = is_tall ? 5 : 40,
                              .signal = seed % 8 < 4 ? 0.0 : 20.0,
                              .seed = seed});
    const Options options{
        .family = family,
        .l1_ratios = {0, 1},
        .lambdas = is_instrumented() ? std::vector{1e-5} : log_spaced(1e3, 1e-6, 4),
        .validation = cyclic_folds(table.rows(), 3)};
    const Result before = run(table, options);
    for (Index row = 3; row < table.rows(); row += 3) std::swap(table.y[row - 3], table.y[row]);
    const Result after = run(table, options);
    for (Index point = 0; point < std::ssize(before.points); ++point) {
      const auto predict = [&](const Result& result) {
        Model model = result.model;
        model.coefficients = fold_fit(result, 0, point);
        return model.predict(table.x_view());
      };
      EXPECT_TRUE(all_close(predict(after), predict(before), 1e-3)) << "point " << point;
    }
  }
}

TEST_P(Leakage, ARareClassOfPureNoiseHasTheAucAndErrorOfTheExactModels) {
  if (is_instrumented()) GTEST_SKIP() << "too large here";
  Table noise = make_table({.family = Family::binomial, .rows = 60000, .features = 10});
  for (Index row = 0; row < noise.rows(); ++row) noise.y[row] = row % 6001 == 0 ? 1 : 0;
  for (const Metric metric : {Metric::auc, Metric::error}) {
    Options options{.n_lambdas = 8, .validation = KFold{5}, .metric = metric, .tolerance = 1e-12};
    const std::vector<double> exact = curve(run(noise, options), &Point::cv_mean);
    options.tolerance.reset();
    for (const Precision precision : {Precision::float64, Precision::float32}) {
      options.precision = precision;
      EXPECT_TRUE(all_close(curve(run(noise, options), &Point::cv_mean), exact, 1e-2));
    }
  }
}

}  // namespace
}  // namespace glmsweep::test
