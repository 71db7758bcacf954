// Bounds, the group lasso and banded ridge. tests/python/test_peers.py has their outside answers.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using ::testing::Contains;
using ::testing::Each;

class Penalties : public SweepTest {
 protected:
  static Options options_of(Family family, std::vector<double> l1_ratios,
                            std::vector<double> lambdas) {
    return {.family = family,
            .l1_ratios = std::move(l1_ratios),
            .lambdas = std::move(lambdas),
            .validation = KFold{2},
            .tolerance = 1e-9};
  }
  static std::vector<Index> groups_of(Index features, Index count) {
    std::vector<Index> groups;
    for (Index j = 0; j < features; ++j) groups.push_back(j * 7 % count);
    return groups;
  }
};
GLMSWEEP_TEST_ON_DEVICES(Penalties);

TEST_P(Penalties, CoefficientsEndExactlyOnBoundsOfEveryKind) {
  for (const Family family : {Family::gaussian, Family::multinomial, Family::cox}) {
    const Table table = make_table({.family = family, .rows = 67, .features = 5, .signal = 3});
    Options options = options_of(family, {0, 1}, {0.03, 0});
    options.lower = {0, -0.03, 0.01, -0.7, -HUGE_VAL};
    options.upper = {HUGE_VAL, 0.03, 0.02, -0.7, 0};
    const Result result = run_verified(table.dataset(), options);
    const std::vector<double> b = output_of(result, full_fit(result, 1), 0);
    EXPECT_THAT(b[3], ::testing::AnyOf(0.01, 0.02));
    EXPECT_EQ(b[4], -0.7);
  }
}

TEST_P(Penalties, LeastSquaresWithFixedSignsNeedsNoPasses) {
  const Table table = make_table({.rows = 67, .features = 8, .targets = 2});
  Options options = options_of(Family::gaussian, {0, 1}, {0.05, 0});
  options.lower = {0, 0, 0, 0, -HUGE_VAL, -HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  options.upper = {HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL, 0, 0, 0, HUGE_VAL};
  const Result result = run_verified(table.dataset(), options);
  EXPECT_EQ(result.plan.evaluations, 0);
  EXPECT_LT(result.points[1].nonzero, 16);
}

TEST_P(Penalties, AConstantFeatureThatMissesItsBoundsIsNamed) {
  const Table table =
      make_table({.rows = 20, .features = 2}).with_new_column([](Index) { return 3; });
  const Result result = run(table, {.lambdas = {0.1}, .validation = NoValidation{}, .lower = {1}});
  EXPECT_TRUE(warns(result, "exclude that: 3 of 3"));
}

TEST_P(Penalties, BoundsThatAreNotReachedChangeNothing) {
  for (const Family family : kFamilies) {
    const Table table = make_table({.family = family, .rows = 67, .features = 4});
    Options options = options_of(family, {0, 1}, {0.05});
    const Result expected = run(table, options);
    options.lower = {-100};
    EXPECT_TRUE(same_sweep(run(table, options), expected, 1e-6));
  }
}

TEST_P(Penalties, BoundsHoldOnWideAndOnSparseData) {
  const Table table = make_sparse_table({.rows = 31, .features = 300});
  const Compressed sparse(table);
  Options options = options_of(Family::gaussian,
                               is_instrumented() ? std::vector{0.9} : std::vector{0.0, 0.9}, {0.2});
  options.lower.assign(300, 0);
  options.lower[1] = 0.05;
  options.upper = {0.1};
  for (const MatrixView& x : {table.x_view(), sparse.view()}) {
    const Result result = run_verified({x, table.y}, options);
    EXPECT_THAT(full_fit(result, 0), Contains(0.1));
    EXPECT_GE(full_fit(result, 0)[2], 0.05);
  }
}

TEST_P(Penalties, TheAutomaticListStartsWhereTheFirstTermOrGroupEnters) {
  const Table table = make_table({.rows = 67, .features = 6});
  Options options{
      .l1_ratios = {1}, .n_lambdas = 2, .lambda_min_ratio = 0.999, .validation = NoValidation{}};
  for (const auto bound : {&Options::lower, &Options::upper}) {
    Options bounded = options;
    bounded.*bound = {0};
    EXPECT_THAT(curve(run(table, bounded), &Point::nonzero), ::testing::ElementsAre(0, 1));
  }
  options.feature_groups = groups_of(6, 2);
  EXPECT_THAT(curve(run(table, options), &Point::nonzero), ::testing::ElementsAre(0, 3));
}

TEST_P(Penalties, GroupsAreSelectedWhole) {
  for (const Family family : {Family::gaussian, Family::poisson, Family::cox}) {
    const Table table = make_table({.family = family, .rows = 41, .features = 60, .signal = 1});
    Options options = options_of(family, {0.9}, {0.25});
    options.feature_groups = groups_of(60, 20);
    options.standardize = family != Family::poisson;
    const std::vector<double> b = full_fit(run_verified(table.dataset(), options), 0);
    for (Index j = 1; j <= 40; ++j) EXPECT_EQ(b[j] == 0, b[j + 20] == 0);
    EXPECT_GT(count_nonzero(b), 1);
    EXPECT_LT(count_nonzero(b), 50);
    if (is_instrumented()) return;
    const Table thin =
        make_sparse_table({.family = family, .rows = 41, .features = 60, .signal = 1});
    const Compressed sparse(thin);
    EXPECT_TRUE(same_sweep(run({sparse.view(), thin.y_view(), {}, thin.extras()}, options),
                           run(thin, options), 1e-6));
  }
}

TEST_P(Penalties, GroupsOfOneAreTheLasso) {
  const Table table = make_table({.family = Family::binomial, .rows = 67, .features = 4});
  Options options = options_of(Family::binomial, {1}, {0.1, 0.02});
  options.penalty_factors = {0, 1, 2, 1};
  const Result expected = run(table, options);
  options.feature_groups = {9, 3, 5, -2};
  EXPECT_TRUE(same_sweep(run(table, options), expected, 1e-6));
}

TEST_P(Penalties, AGroupOfClassesKeepsOrDropsAFeatureInAllOfThem) {
  const Table table = make_table({.family = Family::multinomial, .rows = 67, .features = 6});
  Options options = options_of(Family::multinomial, {1}, {0.12});
  options.group_classes = true;
  const Result result = run_verified(table.dataset(), options);
  const std::vector<double> b = full_fit(result, 0);
  for (Index j = 1; j <= 6; ++j)
    EXPECT_TRUE((b[j] == 0) == (b[7 + j] == 0) && (b[j] == 0) == (b[14 + j] == 0));
  EXPECT_THAT(result.points[0].nonzero, ::testing::AllOf(::testing::Gt(0), ::testing::Lt(18)));
  options.group_classes = false;
  options.feature_groups = groups_of(6, 3);
  options.lambdas = {0.03};
  run_verified(table.dataset(), options);
}

TEST_P(Penalties, ProductsAndGradientDescentTakeBoundsAndGroups) {
  const Table table = make_table({.rows = 67, .features = 3});
  Options options = options_of(Family::gaussian, {0.5}, {0.2});
  options.degrees = {2};
  options.solver = Solver::gradient_descent;
  options.tolerance = 1e-6;
  options.standardize = false;
  options.feature_groups = {0, 0, 1};
  run_verified(table.dataset(), options);
  options.feature_groups.clear();
  options.lower = {0};
  const std::vector<double> b = full_fit(run_verified(table.dataset(), options), 0);
  EXPECT_THAT(std::vector(b.begin() + 1, b.end()), Each(::testing::Ge(0)));
}

TEST_P(Penalties, GroupsWithRidgeAloneGetAWarning) {
  const Table table = make_table({.rows = 20, .features = 2});
  EXPECT_TRUE(
      warns(run(table, {.lambdas = {0.1}, .validation = NoValidation{}, .feature_groups = {0, 0}}),
            "l1-ratio"));
}

TEST_P(Penalties, EachTargetChoosesTheBandThatItDependsOn) {
  Table table = make_table({.rows = 41, .features = 16, .targets = 2});
  Random random(4);
  for (Index i = 0; i < 41; ++i) {
    table.y[2 * i] = random.normal();
    table.y[2 * i + 1] = random.normal();
    for (Index j = 0; j < 16; ++j) table.y[2 * i + j / 8] += table.at(i, j);
  }
  Options options = options_of(Family::gaussian, {0}, {1, 0.1});
  options.bands.assign(8, 7);
  options.bands.resize(16, 9);
  options.band_samples = 8;
  const Result result = run(table, options);
  EXPECT_THAT(result.bands, ::testing::ElementsAre(7, 9));
  for (Index t = 0; t < 2; ++t) {
    const double* weights = &result.band_weights[2 * result.chosen_points[t].path];
    EXPECT_GT(weights[t], 0.8);
    Options by_hand = options_of(Family::gaussian, {0}, {result.chosen_points[t].lambda});
    by_hand.penalty_factors.assign(8, 0.5 / weights[0]);
    by_hand.penalty_factors.resize(16, 0.5 / weights[1]);
    EXPECT_TRUE(all_close(output_of(result, result.model.coefficients, t),
                          run(table.with_target(t), by_hand).model.coefficients, kSameModel));
  }
}

}  // namespace
}  // namespace glmsweep::test
