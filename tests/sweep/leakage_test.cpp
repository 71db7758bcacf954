// A fold's model must not profit from its held-out rows, even where the certificate is too coarse
// to tell: at a tiny lambda, when the fit to all rows reproduces every label.
#include <numbers>

#include "tests/sweep/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Leakage = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Leakage);

TEST_P(Leakage, NoiseOnWideDataScoresNoBetterThanGuessing) {
  for (const Family family : kFamilies) {
    const Table noise = make_table({.family = family, .rows = 24, .features = 60, .signal = 0});
    for (const Solver solver : {Solver::automatic, Solver::gradient_descent}) {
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
    const Table noise = make_table({.family = family, .rows = 24, .features = 60, .signal = 0});
    const Result result = run(noise, {.family = family,
                                      .l1_ratios = penalties(),
                                      .lambdas = {0.1, 1e-4, 1e-8},
                                      .validation = KFold{3},
                                      .tolerance = 1e-4});
    for (const Point& point : result.points) {
      EXPECT_GT(point.cv_mean, std::numbers::ln2 / 2)
          << family_name(family) << ", l1-ratio " << point.l1_ratio << ", lambda " << point.lambda;
    }
  }
}

}  // namespace
}  // namespace glmsweep::test
