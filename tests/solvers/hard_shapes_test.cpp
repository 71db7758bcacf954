// Data with very few or very many rows or columns.
#include <cmath>
#include <numeric>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using HardShapes = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(HardShapes);

TEST_P(HardShapes, FourRowsByTenColumns) {
  Table table = make_table({.rows = 4, .features = 10});
  Options options{.l1_ratios = penalties(), .n_lambdas = 6, .validation = KFold{4}, .verify = true};
  run_audited(table, options);
  options.validation = KFold{2};
  table.y = {0, 1, 1, 0};
  run_audited(table, options);
  options.family = Family::multinomial;
  table.y = {0, 1, 2, 0};
  run_audited(table, options);
}

TEST_P(HardShapes, WideLeastSquaresInterpolatesWithMinimumNorm) {
  const Table table = make_table({.rows = 4, .features = 10});
  for (const bool intercept : {true, false}) {
    const Result result = run_audited(
        table, {.intercept = intercept, .lambdas = {0}, .validation = KFold{4}, .verify = true});
    EXPECT_TRUE(all_close(result.model.predict(table.x_view()), table.y, 1e-12));
    EXPECT_LE(result.verification.value().coefficient, 1e-10);
    EXPECT_TRUE(warns(result, "rank"));
  }
}

TEST_P(HardShapes, MoreColumnsThanRows) {
  for (const Family family : kFamilies) {
    run_audited(make_table({.family = family, .rows = 37, .features = 131}),
                {.n_lambdas = 12, .validation = KFold{3}, .verify = true});
  }
}

TEST_P(HardShapes, AMillionRowsByOneColumn) {
  const Index rows = is_instrumented() ? 3001 : 1000003;
  for (const Family family : kAllFamilies) {
    run_audited(make_table({.family = family, .rows = rows, .features = 1}),
                {.family = family, .paths = {{0, {0.1, 0}}, {1, {0.01}}}, .validation = KFold{2}});
  }
}

TEST_P(HardShapes, ManyRowsAndColumnsSpanSeveralTiles) {
  const Index rows = is_instrumented() ? 1031 : 9001;
  for (const Family family : kFamilies) {
    run_audited(make_table({.family = family, .rows = rows, .features = 67, .weighted = true}),
                {.n_lambdas = 10, .validation = KFold{3}, .verify = true});
  }
  for (const Family family : kAllFamilies) {
    run_audited(make_table({.family = family, .rows = rows, .features = 67, .weighted = true}),
                {.family = family, .paths = {{0.5, {0.03}}}, .validation = Holdout{}});
  }
}

TEST_P(HardShapes, OneRowIsItsOwnMean) {
  const Table table{.features = 2, .x = {1, 2}, .y = {3}};
  const Result result = run_audited(
      table, {.l1_ratios = penalties(), .lambdas = {1, 0}, .validation = NoValidation{}});
  EXPECT_EQ(result.model.coefficients, (std::vector{3.0, 0.0, 0.0}));
}

TEST_P(HardShapes, NoFeaturesGiveTheMeanOrTheLogitOfTheClassShare) {
  for (const Family family : kFamilies) {
    const Table table = make_table({.family = family, .features = 0, .weighted = true});
    const double mean =
        std::inner_product(table.y.begin(), table.y.end(), table.weights.begin(), 0.0) /
        std::accumulate(table.weights.begin(), table.weights.end(), 0.0);
    const double intercept = family == Family::gaussian ? mean : std::log(mean / (1 - mean));
    for (const Solver solver : {Solver::automatic, Solver::gradient_descent}) {
      const Result result = run_audited(table, {.l1_ratios = penalties(),
                                                .n_lambdas = 3,
                                                .validation = KFold{3},
                                                .tolerance = 1e-10,
                                                .solver = solver,
                                                .verify = true});
      EXPECT_TRUE(all_close(result.model.coefficients, {intercept}, 1e-8));
      EXPECT_TRUE(
          all_close(result.model.predict(table.x_view()), std::vector(table.y.size(), mean), 1e-8));
    }
  }
}

TEST_P(HardShapes, NoFeaturesGiveTheSharesOfSeveralClasses) {
  const Table table{.y = {0, 1, 2, 2, 1, 2, 2, 2}};
  const Result result = run_audited(table, {.family = Family::multinomial,
                                            .l1_ratios = penalties(),
                                            .n_lambdas = 2,
                                            .validation = NoValidation{},
                                            .tolerance = 1e-10,
                                            .verify = true});
  const double mean = std::log(1.0 * 2 * 5) / 3;
  EXPECT_TRUE(
      all_close(result.model.coefficients, {-mean, std::log(2) - mean, std::log(5) - mean}, 1e-8));
}

}  // namespace
}  // namespace glmsweep::test
