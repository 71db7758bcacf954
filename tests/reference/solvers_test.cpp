// The reference solver against published answers, closed forms and optimality conditions.
#include "host/reference/solvers.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "host/reference/model/objective.hpp"
#include "tests/reference/reference_sweep.hpp"
#include "tests/support/audit.hpp"
#include "tests/support/outside_data.hpp"
#include "tests/support/results.hpp"

namespace glmsweep::test {
namespace {

using reference::Problem;
using reference::Vector;

Problem make_problem(const Table& table, const Options& options, int degree = 1) {
  const Dataset data = table.dataset();
  return {data,
          options,
          empty_model(table, options.family.value_or(Family::gaussian), degree),
          {.degree = degree},
          reference::training_rows(data, options.validation, {}, reference::kAllRows)};
}

/// Every model meets options.tolerance_in_use() by the audit's own arithmetic.
Result expect_optimal(const Table& table, const Options& options,
                      const std::vector<Index>& folds = {}) {
  Result result = reference_sweep(table, options, folds);
  const std::vector<PointAudit> audited = audit(table, options, result);
  for (size_t i = 0; i < audited.size(); ++i) {
    EXPECT_LE(audited[i].kkt.value, options.tolerance_in_use() + audited[i].kkt.rounding)
        << family_name(result.model.family) << ", l1-ratio " << result.points[i].l1_ratio
        << ", lambda " << result.points[i].lambda;
  }
  return result;
}

std::vector<Path> three_penalties(const Vector& lambdas) {
  return {{0, lambdas}, {0.5, lambdas}, {1, lambdas}};
}

Vector solve(const Table& table, const Options& options, double lambda, int degree = 1) {
  const Problem problem = make_problem(table, options, degree);
  return problem.to_data_units(reference::ProblemSolver(problem, 1e-13).solve(lambda));
}

Vector solve(const PublishedFit& fit) { return solve(fit.table, fit.options(), 0, fit.degree); }

TEST(ReferenceSolver, MatchesNist) {
  GLMSWEEP_NEED_OUTSIDE_DATA();
  for (PublishedFit& fit : nist_fits()) {
    // Plain QR, without refinement, is allowed one digit less than the engine.
    for (double& allowed : fit.allowed_errors) {
      allowed *= 10;
    }
    EXPECT_TRUE(fit.matches(solve(fit)));
  }
}

TEST(ReferenceSolver, MatchesTextbookTables) {
  GLMSWEEP_NEED_OUTSIDE_DATA();
  for (const PublishedFit& fit : esl_fits()) {
    EXPECT_TRUE(fit.matches(solve(fit)));
  }
  EXPECT_TRUE(burkardt_fit().matches(solve(burkardt_fit())));
}

TEST(ReferenceSolver, MatchesGlmnetPathsAndScores) {
  GLMSWEEP_NEED_OUTSIDE_DATA();
  const std::vector<GlmnetCase> cases = glmnet_cases();
  ASSERT_EQ(cases.size(), 7U);
  for (const GlmnetCase& expected : cases) {
    SCOPED_TRACE(expected.name);
    Options options{.family = expected.family,
                    .paths = {{expected.l1_ratio, expected.lambdas}},
                    .tolerance = 1e-12};
    EXPECT_TRUE(all_close(reference_sweep(expected.table, options).path, expected.path, 1e-7));

    options.paths[0].lambdas = {expected.lambdas[5]};
    const Result folded = reference_sweep(expected.table, options, expected.folds.ids);
    const PointAudit scores = audit(expected.table, options, folded)[0];
    EXPECT_NEAR(scores.cv_mean.value, expected.cv_mean[5], 1e-7);
    EXPECT_NEAR(scores.cv_se.value, expected.cv_se[5], 1e-7);
  }
}

TEST(ReferenceSolver, MatchesClosedFormRidgeOnOneFeature) {
  // Under these weights: E x = 3, var x = 6, E x^2 = 15, E y = 2, cov = 3, E xy = 9.
  const Table table{.features = 1, .x = {0, 3, 6, 99}, .y = {1, 1, 4, 99}, .weights = {2, 2, 2, 0}};
  constexpr double kLambda = 0.5;
  const auto with_slope = [](double slope) { return Vector{2 - 3 * slope, slope}; };
  EXPECT_TRUE(all_close(solve(table, {}, kLambda), with_slope(3 / (6 + 6 * kLambda)), 1e-14));
  EXPECT_TRUE(all_close(solve(table, {.standardize = false}, kLambda),
                        with_slope(3 / (6 + kLambda)), 1e-14));
  EXPECT_TRUE(
      all_close(solve(table, {.intercept = false}, kLambda), {0, 9 / (15 + 6 * kLambda)}, 1e-14));
}

TEST(ReferenceSolver, GivesMinimumNormWhenRankDeficient) {
  for (const Family family : kFamilies) {
    const Table table = make_table({.family = family, .features = 2});
    const Table copied = table.with_new_column([&](Index row) { return 3 * table.at(row, 0); });
    const Vector b = solve(table, {.family = family}, 0);
    EXPECT_TRUE(
        all_close(solve(copied, {.family = family}, 0), {b[0], b[1] / 2, b[2], b[1] / 6}, 1e-10));
  }
}

TEST(ReferenceSolver, ReachesOptimumFromTinyToHugePenalties) {
  for (const Family family : kAllFamilies) {
    Table table = make_table({.family = family, .features = 8, .weighted = true, .signal = 20});
    for (Index row = 0; row < table.rows(); ++row) {
      table.at(row, 0) *= 1e-6;
      table.at(row, 1) *= 1e6;
    }
    const Problem problem = make_problem(table, {.family = family, .standardize = false});
    reference::ProblemSolver solver(problem, 1e-12);
    for (const double lambda : {1e-20, 1e-8, 1.0, 1e30, 1e100}) {
      for (const double l1_ratio : {0.0, 0.5, 1.0}) {
        EXPECT_LE(reference::evaluate(problem, problem.penalty(lambda, l1_ratio),
                                      solver.solve(lambda, l1_ratio))
                      .kkt,
                  1e-12)
            << family_name(family) << " at lambda " << lambda << ", l1-ratio " << l1_ratio;
      }
    }
  }
}

TEST(ReferenceSolver, SolvesManyRowsToTheSameBitsOnAnyThreadCount) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .rows = 30011, .features = 3});
    const Vector serial = solve(table, {.family = family, .threads = 1}, 0.01);
    EXPECT_EQ(solve(table, {.family = family, .threads = 3}, 0.01), serial);
    const Problem problem = make_problem(table, {.family = family});
    EXPECT_LE(
        reference::evaluate(problem, problem.penalty(0.01), problem.to_standard_units(serial)).kkt,
        1e-12);
  }
}

TEST(ReferenceSolver, MatchesClosedFormElasticNetOnOneFeature) {
  // var x = 4 and cov = 3, so the slope is max(3 - 2 lambda f a, 0) / (4 + 4 lambda f (1 - a)).
  const Table table{.features = 1, .x = {-2, -2, 2, 2}, .y = {0, 1, 3, 4}};
  const Result result =
      reference_sweep(table, {.penalty_factors = {2},
                              .paths = {{0.5, {0.5}}, {1, {0.76, 0.5}}, {1, {9}, 1, {0}}},
                              .tolerance = 1e-13});
  EXPECT_TRUE(all_close(result.path, {2, 2.0 / 6, 2, 0, 2, 1.0 / 4, 2, 3.0 / 4}, 1e-12));
  EXPECT_EQ(result.path[3], 0);
}

TEST(ReferenceSolver, MeetsOptimalityConditionsOnRandomProblems) {
  for (std::uint64_t seed = 1; seed <= 24; ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    Random random(seed);
    const Family family = kAllFamilies[seed % 3];
    const Table table =
        make_table({.family = family,
                    .rows = random.integer(30, 60),
                    .features = seed % 2 == 0 ? random.integer(1, 12) : random.integer(40, 140),
                    .classes = random.integer(2, 4),
                    .weighted = random.coin(),
                    .seed = seed});
    Options options{.family = family,
                    .intercept = random.coin(),
                    .standardize = random.coin(),
                    .paths = three_penalties({0.1, 0.003}),
                    .tolerance = 1e-9};
    for (Index feature = 0; feature < table.features; ++feature) {
      options.penalty_factors.push_back(feature == 1 ? 0 : std::exp(random.normal()));
    }
    expect_optimal(table, options);
  }
}

TEST(ReferenceSolver, TakesFactorsByFeatureByTermAndByPath) {
  const Result result = expect_optimal(
      make_table({.features = 2}),
      {.penalty_factors = {0, 3},
       .paths = {{0.5, {0.1}, 2}, {0.5, {0.1}, 2, {0, 3, 0, 3, 3}}, {0.5, {0.1}, 2, {1, 0}}},
       .tolerance = 1e-12});
  EXPECT_EQ(full_fit(result, 0), full_fit(result, 1));
  EXPECT_NE(full_fit(result, 0), full_fit(result, 2));
}

TEST(ReferenceSolver, SolvesTheLassoOnDuplicatedColumns) {
  for (const Family family : kAllFamilies) {
    expect_optimal(make_table({.family = family, .features = 3}).with_columns({0, 1, 0, 2, 0}),
                   {.family = family, .paths = {{1, {0.05, 1e-6, 0}}}, .tolerance = 1e-10});
  }
}

TEST(ReferenceSolver, FitsTheOtherClassesWithoutOneThatHasNoRows) {
  Table table = make_table({.family = Family::multinomial, .rows = 60, .features = 3});
  table.y[3] = 0.5;
  for (const bool intercept : {true, false}) {
    expect_optimal(table,
                   {.family = Family::multinomial,
                    .intercept = intercept,
                    .paths = three_penalties({0.03}),
                    .tolerance = 1e-10},
                   cyclic_folds(table.rows(), 2).ids);
  }
}

TEST(ReferenceSolver, NeedsNoSquareMatrixOfAllCoefficients) {
  // Those matrices would take 29 GB each.
  for (const Family family : kAllFamilies) {
    expect_optimal(make_table({.family = family, .rows = 9, .features = 60000}),
                   {.family = family, .paths = {{0, {0.1}}, {1, {0.1}}}, .tolerance = 1e-9});
  }
  expect_optimal(
      make_table({.family = Family::multinomial, .rows = 101, .features = 1000, .classes = 90}),
      {.family = Family::multinomial, .paths = {{0, {3}}}, .tolerance = 1e-7});
}

TEST(ReferenceSolver, SolvesElasticNetsTooLargeForAHessian) {
  for (const Family family : kAllFamilies) {
    const Result result =
        expect_optimal(make_table({.family = family, .rows = 15, .features = 900}),
                       {.family = family, .paths = {{0.002, {1}}}, .tolerance = 1e-9});
    EXPECT_GT(count_nonzero(result.path), 512);
    EXPECT_LT(count_nonzero(result.path), std::ssize(result.path));
  }
}

}  // namespace
}  // namespace glmsweep::test
