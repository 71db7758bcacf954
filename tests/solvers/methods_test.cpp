// Shapes that are just large enough for each method, so that every one runs on every device.
#include <cmath>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Methods = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Methods);

TEST_P(Methods, TheDualFormServesSeveralTargetsDownToLambdaZero) {
  const Table table = make_table({.rows = 11, .features = 259, .targets = 2, .weighted = true});
  Options options{.lambdas = {30, 1e-4, 0}, .validation = TimeSeries{2}, .tolerance = 1e-10};
  options.verify = true;
  for (const bool plain : {true, false}) {
    options.intercept = options.standardize = plain;
    const Result result = run_audited(table, options);
    EXPECT_EQ(result.plan.methods, std::vector<std::string>{"dual"});
    EXPECT_LT(result.verification.value_or(Verification{.coefficient = 1}).coefficient, 1e-8);
    EXPECT_TRUE(warns(result, "rank"));
  }
}

TEST_P(Methods, LowDegreesUseGramMatricesBesideAWideOne) {
  const Result result = run_audited(make_table({.rows = 13, .features = 22}),
                                    {.degrees = {1, 2}, .lambdas = {1}, .validation = Holdout{}});
  EXPECT_TRUE(used_method(result, "cholesky"));
  EXPECT_TRUE(used_method(result, "dual"));
}

TEST_P(Methods, WorkingSetsGrowUntilEveryTermIsCertified) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .rows = 17, .features = 261});
    Options options{.family = family, .paths = {{0.3, {0.4, 0.3, 0.1}}}, .validation = Holdout{}};
    options.penalty_factors.assign(table.features, 1);
    options.penalty_factors[100] = family == Family::gaussian ? 0 : 0.1;
    const Result result = run_audited(table, options);
    EXPECT_TRUE(used_method(result, "working-set"));
    EXPECT_GT(result.points.back().nonzero, 32) << "the first set was large enough";
  }
}

TEST_P(Methods, ManyClassesTakeNewtonCgWithEitherPenalty) {
  const Table table =
      make_table({.family = Family::multinomial, .rows = 90, .features = 29, .classes = 9});
  const Result result = run_audited(table, {.family = Family::multinomial,
                                            .paths = {{0, {0.3, 0.2, 0.1}}, {1, {0.05}}},
                                            .validation = Holdout{}});
  EXPECT_EQ(result.plan.methods, (std::vector<std::string>{"newton-cg", "working-set"}));
}

TEST_P(Methods, ATinyLassoOnNearlyEqualColumnsConvergesForManyClasses) {
  if (is_instrumented()) GTEST_SKIP() << "too slow here";
  for (const Index classes : {2, 4, 7}) {
    Table table = make_table(
        {.family = Family::multinomial, .rows = 150, .features = 12, .classes = classes});
    for (Index row = 0; row < table.rows(); ++row) {
      for (Index j = 1; j < table.features; ++j) {
        table.at(row, j) = table.at(row, 0) + 0.02 * table.at(row, j);
      }
    }
    run_audited(table, {.family = Family::multinomial,
                        .l1_ratios = {1},
                        .n_lambdas = 5,
                        .validation = KFold{3},
                        .tolerance = 1e-9});
  }
}

TEST_P(Methods, LaterBatchesOfTargetsReuseTheFirstOnesFactorisations) {
  constexpr Index kTargets = 330;
  for (const Index rows : {300, 12}) {
    if (rows == 300 && is_instrumented()) continue;
    const Table table = make_table({.rows = rows, .features = 257, .targets = kTargets});
    const Options options{.lambdas = log_spaced(100, 0.1, 100),
                          .validation = cyclic_folds(rows, 3),
                          .device = device()};
    const Result all = sweep(table.dataset(), options);
    const Result alone = sweep(table.with_target(kTargets - 1).dataset(), options);
    EXPECT_EQ(all.chosen.back(), alone.chosen[0]);
    EXPECT_TRUE(all_close(output_of(all, all.model.coefficients, kTargets - 1),
                          alone.model.coefficients, 1e-9));
  }
}

TEST_P(Methods, ARowThatAloneDeterminesItsPredictionRulesOutLambdaZeroInLeaveOneOut) {
  const Table table = make_table({.rows = 31, .features = 3}).with_new_column([](Index row) {
    return row == 5 ? 1.0 : 0.0;
  });
  const Result result = run(table, {.lambdas = {0.1, 0}, .validation = LeaveOneOut{}});
  EXPECT_TRUE(std::isfinite(result.points[0].cv_mean));
  EXPECT_FALSE(std::isfinite(result.points[1].cv_mean));
  EXPECT_EQ(result.chosen[0], 0);
  EXPECT_TRUE(warns(result, "cannot predict row 6"));
}

TEST_P(Methods, SoDoesARowWithAnUnpenalisedIndicatorOfItsOwnAmongManyTerms) {
  for (const Index features : {30, 259}) {
    const Table table =
        make_table({.rows = 15, .features = features}).with_new_column([](Index row) {
          return row == 5 ? 1.0 : 0.0;
        });
    std::vector<double> factors(features, 1);
    factors.push_back(0);
    const Result result = run(table, {.paths = {{0, {10, 1e-3}}, {0, {10, 1e-3}, 1, factors}},
                                      .validation = LeaveOneOut{}});
    EXPECT_TRUE(std::isfinite(result.points[1].cv_mean));
    EXPECT_FALSE(std::isfinite(result.points[2].cv_mean) ||
                 std::isfinite(result.points[3].cv_mean));
    EXPECT_TRUE(warns(result, "cannot predict row 6"));
  }
}

TEST_P(Methods, TheDualFormDoesNotVouchForNearlyCollinearUnpenalisedTerms) {
  Table table = make_table({.rows = 21, .features = 259});
  Options options{.lambdas = {3}, .validation = Holdout{}, .max_iterations = 20};
  options.penalty_factors.assign(table.features, 1);
  options.penalty_factors[0] = options.penalty_factors[1] = 0;
  for (Index row = 0; row < table.rows(); ++row) {
    table.at(row, 1) = table.at(row, 0) + 1e-9 * table.at(row, 1);
  }
  const Result result = run(table, options);
  EXPECT_GT(result.plan.evaluations, 0);
  EXPECT_GT(result.points[0].kkt, 1e-12);
  expect_honest(table, options, result);
}

TEST_P(Methods, APathTakesFewPassesAModel) {
  if (is_instrumented()) GTEST_SKIP() << "too large here";
  struct Bound {
    Recipe recipe;
    double l1_ratio;
    double passes;
  };
  for (const auto& [recipe, l1_ratio, passes] :
       {Bound{{.family = Family::binomial, .rows = 5000, .features = 30}, 0, 3},
        Bound{{.family = Family::binomial, .rows = 5000, .features = 30}, 1, 4},
        Bound{{.family = Family::multinomial, .rows = 3000, .features = 60, .classes = 6}, 0, 6},
        Bound{{.family = Family::binomial, .rows = 60, .features = 300}, 0, 6},
        Bound{{.rows = 60, .features = 600}, 1, 2}}) {
    const Result result =
        run(make_table(recipe),
            {.family = recipe.family, .l1_ratios = {l1_ratio}, .validation = KFold{5}});
    EXPECT_LE(static_cast<double>(result.plan.passes) / static_cast<double>(result.models), passes)
        << family_name(recipe.family) << ", " << recipe.features << " features, l1-ratio "
        << l1_ratio;
  }
}

}  // namespace
}  // namespace glmsweep::test
