// The reference solver against published answers and closed forms.
#include "host/reference/solvers.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "host/reference/objective.hpp"
#include "tests/support/outside_data.hpp"
#include "tests/support/results.hpp"

namespace glmsweep::test {
namespace {

using reference::Problem;
using reference::Vector;

/// All rows of `table`, with each feature's powers up to `degree` as the terms.
Problem make_problem(const Table& table, const Options& options, int degree = 1) {
  Model model;
  model.family = options.family.value_or(Family::gaussian);
  model.classes = {0, 1};
  for (int power = 1; power <= degree; ++power) {
    for (Index feature = 0; feature < table.features; ++feature) {
      model.terms.emplace_back(power, feature);
    }
  }
  const Dataset data = table.dataset();
  return {data, options, model, degree, reference::training_rows(data, {}, reference::kAllRows)};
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

TEST(ReferenceSolver, MatchesGlmnetLogisticRidgePath) {
  GLMSWEEP_NEED_OUTSIDE_DATA();
  const GlmnetCase expected = glmnet_binomial_ridge();
  Vector path;
  for (const double lambda : expected.lambdas) {
    const Vector model = solve(expected.table, {.family = Family::binomial}, lambda);
    path.insert(path.end(), model.begin(), model.end());
  }
  EXPECT_TRUE(all_close(path, expected.path, 1e-7));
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
  for (const Family family : kFamilies) {
    Table table = make_table({.family = family, .features = 8, .weighted = true, .signal = 20});
    for (Index row = 0; row < table.rows(); ++row) {
      table.at(row, 0) *= 1e-6;
      table.at(row, 1) *= 1e6;
    }
    const Problem problem = make_problem(table, {.family = family, .standardize = false});
    reference::ProblemSolver solver(problem, 1e-12);
    for (const double lambda : {1e-20, 1e-8, 1.0, 1e30, 1e100}) {
      EXPECT_LE(reference::evaluate(problem, lambda, solver.solve(lambda)).kkt, 1e-12)
          << family_name(family) << " at lambda " << lambda;
    }
  }
}

TEST(ReferenceSolver, SolvesManyRowsToTheSameBitsOnAnyThreadCount) {
  for (const Family family : kFamilies) {
    const Table table = make_table({.family = family, .rows = 30011, .features = 3});
    const Vector serial = solve(table, {.family = family, .threads = 1}, 0.01);
    EXPECT_EQ(solve(table, {.family = family, .threads = 3}, 0.01), serial);
    const Problem problem = make_problem(table, {.family = family});
    EXPECT_LE(reference::evaluate(problem, 0.01, problem.to_standard_units(serial)).kkt, 1e-12);
  }
}

}  // namespace
}  // namespace glmsweep::test
