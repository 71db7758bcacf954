// What an l1 penalty selects.
#include <algorithm>
#include <bit>
#include <cmath>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Lasso = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Lasso);

TEST_P(Lasso, OrthogonalColumnsAreSoftThresholded) {
  // Columns of a Hadamard matrix have mean 0 and variance 1.
  const std::vector<double> effects = {3, -2, 1, -0.5, 0.25, 0, 0.1};
  Table table{.features = std::ssize(effects)};
  for (unsigned row = 0; row < 8; ++row) {
    table.y.push_back(5);
    for (unsigned column = 1; column < 8; ++column) {
      table.x.push_back(std::popcount(row & column) % 2 == 0 ? 1 : -1);
      table.y.back() += effects[column - 1] * table.x.back();
    }
  }
  for (const Solver solver : {Solver::automatic, Solver::gradient_descent}) {
    const Result result = run(table, {.l1_ratios = {0.5, 1},
                                      .lambdas = {7, 1.5, 0.3},
                                      .validation = NoValidation{},
                                      .tolerance = 1e-11,
                                      .solver = solver});
    for (Index index = 0; index < std::ssize(result.points); ++index) {
      const double l1 = result.points[index].lambda * result.points[index].l1_ratio;
      const double l2 = result.points[index].lambda - l1;
      std::vector<double> expected = {5};
      for (const double effect : effects) {
        expected.push_back((effect - std::clamp(effect, -l1, l1)) / (1 + l2));
      }
      EXPECT_TRUE(all_close(full_fit(result, index), expected, 1e-10));
      EXPECT_EQ(count_nonzero(full_fit(result, index)), count_nonzero(expected));
    }
  }
}

/// Enough features that a path comes to select more than the device leaves to a team.
Table make_dense_table(const std::string& device, Index targets) {
  const Index features = device == "cpu" ? 820 : 290;
  return make_table({.rows = 3 * features, .features = features, .targets = targets, .signal = 20});
}

TEST_P(Lasso, ModelsThatSelectManyTermsAreSolvedTogether) {
  Table table = make_dense_table(device(), is_instrumented() && device() != "cpu" ? 1 : 3);
  Options options{.paths = {{1, {50, 1e-3, 1e-4}}, {0.2, {1e-2}}}, .validation = Holdout{}};
  if (is_instrumented()) options = {.paths = {{0.2, {1e-2, 1e-3}}}, .validation = NoValidation{}};
  options.penalty_factors.assign(table.features, 1);
  options.penalty_factors[0] = 0;
  for (Index row = 0; row < table.rows(); ++row) table.x[row * table.features + 1] = 7;
  const Result result = run_audited(table, options);
  EXPECT_EQ(result.plan.methods, (std::vector<std::string>{"active-set", "admm"}));
  EXPECT_EQ(full_fit(result, 1)[2], 0);
}

// A GPU's few paths go to ADMM early, where splits with unequal numbers of models step together.
TEST_P(Lasso, FoldsThatFillUpAtDifferentPointsAreSolved) {
  const Table table = make_table({.rows = 240, .features = 60, .signal = 5});
  const Result result =
      run_audited(table, {.paths = {{1, log_spaced(0.05, 0.005, 8)}}, .validation = KFold{3}});
  EXPECT_EQ(used_method(result, "admm"), device() != "cpu");
}

TEST_P(Lasso, ATeamFinishesWhatAdmmGivesUp) {
  if (is_instrumented()) GTEST_SKIP() << "too slow";
  // Nearly equal columns leave a direction in which ADMM hardly moves.
  Table table = make_dense_table(device(), 3);
  for (Index row = 0; row < table.rows(); ++row) {
    double* x = &table.x[row * table.features];
    x[1] = x[0] + 1e-3 * x[1];
  }
  const Result result = run_audited(
      table, {.paths = {{1, {1e-2, 1e-6, 1e-7}}}, .validation = Holdout{}, .tolerance = 1e-9});
  EXPECT_EQ(result.plan.methods, (std::vector<std::string>{"active-set", "admm"}));
}

TEST_P(Lasso, ZerosAreExactAtTheDefaultTolerance) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .rows = 151});
    Options options{.family = family,
                    .l1_ratios = {0.5, 1},
                    .lambdas = {0.1, 0.06},
                    .validation = cyclic_folds(table.rows(), 2)};
    const Result found = run_audited(table, options);
    options.tolerance = 1e-10;
    const Result exact = run(table, options);
    EXPECT_EQ(curve(found, &Point::nonzero), curve(exact, &Point::nonzero));
    EXPECT_EQ(count_nonzero(found.fold_path), count_nonzero(exact.fold_path));
    for (const Point& point : found.points) {
      EXPECT_GT(point.nonzero, 0);
      EXPECT_LT(point.nonzero, table.features * found.model.outputs());
    }
  }
}

TEST_P(Lasso, StronglyCorrelatedColumnsReachTheOptimum) {
  for (const Family family : kAllFamilies) {
    Table table = make_table({.family = family, .rows = 101, .features = 8});
    for (Index row = 0; row < table.rows(); ++row) {
      for (Index column = 1; column < table.features; ++column) {
        table.at(row, column) = table.at(row, 0) + 0.03 * table.at(row, column);
      }
    }
    run_audited(table, {.family = family,
                        .l1_ratios = {1},
                        .lambdas = {1e-2, 1e-3, 1e-4},
                        .validation = Holdout{},
                        .verify = true});
  }
}

TEST_P(Lasso, ThreadsThatShareALargePathGiveTheSameBitsEachTime) {
  if (is_instrumented()) GTEST_SKIP() << "too slow";
  const Table table = make_table({.rows = 600, .features = 520});
  const Options options{.l1_ratios = {0.5, 1},
                        .lambdas = {1e-2, 1e-3, 1e-4},
                        .validation = NoValidation{},
                        .threads = 3};
  const Result first = run_audited(table, options);
  EXPECT_GT(first.points.back().nonzero, 450);
  EXPECT_EQ(run_audited(table, options).path, first.path);
}

TEST_P(Lasso, FollowsAShiftAndScaleOfTheTargetWithItsLambda) {
  const Table table = make_table({.features = 7});
  Options options{
      .l1_ratios = {1}, .lambdas = {0.3}, .validation = NoValidation{}, .tolerance = 1e-10};
  const std::vector<double> b = run(table, options).model.coefficients;
  for (const double scale : {1e-12, -1e12}) {
    Table moved = table;
    for (double& y : moved.y) {
      y = (y + 100) * scale;
    }
    options.lambdas = {0.3 * std::abs(scale)};
    std::vector<double> found = run_audited(moved, options).model.coefficients;
    for (double& coefficient : found) {
      coefficient /= scale;
    }
    found[0] -= 100;
    EXPECT_TRUE(all_close(found, b, kSameModel));
  }
}

TEST_P(Lasso, TheTopOfAnAutomaticGridSelectsNothingAfterFloat32Passes) {
  for (std::uint64_t seed = 1; seed <= (is_instrumented() ? 2 : 12); ++seed) {
    const Table table =
        make_table({.family = Family::binomial, .rows = 1001, .features = 3, .seed = seed});
    const Result result =
        run(table, {.l1_ratios = {1}, .n_lambdas = 1, .validation = NoValidation{}});
    EXPECT_EQ(result.points[0].nonzero, 0) << "seed " << seed;
  }
}

}  // namespace
}  // namespace glmsweep::test
