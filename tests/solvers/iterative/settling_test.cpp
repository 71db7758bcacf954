// Default sweeps beside the reference's Newton solves, on data whose scores a small gradient alone
// does not fix.
#include <fmt/format.h>

#include "glmsweep/glmsweep.hpp"
#include "host/reference/model/objective.hpp"
#include "host/reference/solvers.hpp"
#include "tests/support/data.hpp"
#include "tests/support/device_test.hpp"
#include "tests/support/results.hpp"

namespace glmsweep::test {
namespace {

enum class Shape { separable, square, wide, very_wide, rare };

Table draw(Family family, Shape shape, Random& random) {
  constexpr std::array<std::pair<Index, Index>, 5> kSizes = {
      {{120, 4}, {45, 25}, {24, 60}, {18, 530}, {1500, 3}}};
  const auto [rows, features] = kSizes.at(static_cast<size_t>(shape));
  Table table = make_table({.family = family,
                            .rows = rows,
                            .features = features,
                            .signal = shape == Shape::separable ? 40 : random.uniform(0, 4),
                            .seed = static_cast<std::uint64_t>(random.integer(1, 1000))});
  if (family == Family::gaussian) return table;
  // Each of the three folds has every class.
  const Index classes = family == Family::binomial ? 2 : 3;
  for (Index row = 0; row < rows; ++row) {
    if (shape == Shape::rare && table.y[row] == 1) table.y[row] = 0;
    if (row < 3 * classes) table.y[row] = std::floor(static_cast<double>(row) / 3);
    if (shape == Shape::rare && row % 250 == 100) table.y[row] = 1;
  }
  return table;
}

/// The held-out mean squared error or log-loss of the exact models at a point.
double exact_score(const Table& table, const Options& options, const Result& result,
                   const Point& point) {
  const Dataset data = table.dataset();
  double total = 0;
  for (Index split = 0; split < result.splits; ++split) {
    const reference::Problem problem(
        data, options, result.model, point,
        reference::training_rows(data, options.validation, result.folds, split));
    const reference::Vector u =
        reference::ProblemSolver(problem, 1e-12).solve(point.lambda, point.l1_ratio);
    Model model = result.model;
    model.coefficients = problem.to_data_units(u);
    const Table held =
        table.with_rows(reference::held_out_rows(data, options.validation, result.folds, split));
    total += static_cast<double>(held.rows()) * model.score(held.dataset(), result.metric)[0];
  }
  return total / static_cast<double>(table.rows());
}

using Settling = DeviceTest;
GLMSWEEP_TEST_ON_DEVICES(Settling);

TEST_P(Settling, ConvergedScoresAreThoseOfTheExactModels) {
  Index points = 0;
  Index converged = 0;
  for (std::uint64_t seed = 0; seed < (is_instrumented() ? 3 : 60); ++seed) {
    Random random(seed);
    const Family family = kAllFamilies[(seed + 1) % 3];
    const Table table = draw(family, static_cast<Shape>(seed % 5), random);
    const bool is_single = seed % 4 == 3;
    const Options options{
        .family = family,
        .standardize = random.integer(0, 2) > 0,
        .l1_ratios = {std::array{0.0, 0.0, 0.5, 1.0}[random.integer(0, 3)]},
        .lambdas = is_instrumented() ? std::vector{1e-2, 1e-6} : log_spaced(1, 1e-7, 6),
        .validation = cyclic_folds(table.rows(), 3),
        .precision = is_single ? Precision::float32 : Precision::float64,
        .device = device(),
        .keep_folds = true};
    const Result result = sweep(table.dataset(), options);
    for (const Point& point : result.points) {
      ++points;
      if (!point.converged) continue;
      ++converged;
      EXPECT_NEAR(point.cv_mean / exact_score(table, options, result, point), 1,
                  is_single ? 1e-2 : 1e-3)
          << fmt::format("seed {}, l1-ratio {}, lambda {}", seed, point.l1_ratio, point.lambda);
    }
  }
  EXPECT_GE(converged, points - points / 50);
}

/// Expects every point to converge, with the exact models' score.
void expect_exact_scores(const Table& table, const Options& options) {
  const Result result = sweep(table.dataset(), options);
  for (const Point& point : result.points) {
    EXPECT_TRUE(point.converged) << point.lambda;
    EXPECT_NEAR(point.cv_mean / exact_score(table, options, result, point), 1, 1e-3)
        << point.lambda;
  }
}

// Rows without the first indicator are negative, save one. The fold that holds that row out is
// separated in one direction, while its loss as a whole stays large.
TEST_P(Settling, AnIndicatorMaySeparateOneFoldAlone) {
  for (std::uint64_t seed = 0; seed < (is_instrumented() ? 1 : 6); ++seed) {
    Random random(seed);
    Table table{.features = 4};
    for (Index row = 0; row < 900; ++row) {
      for (Index j = 0; j < 4; ++j) table.x.push_back(row > 0 && random.uniform(0, 1) < 0.2);
      const bool has_indicator = table.x[row * 4] == 1;
      table.y.push_back(row == 0 || (has_indicator && random.uniform(0, 1) < 0.3));
    }
    expect_exact_scores(table, {.l1_ratios = {seed % 2 == 0 ? 1.0 : 0.0},
                                .lambdas = log_spaced(0.1, 1e-7, 10),
                                .validation = cyclic_folds(table.rows(), 3),
                                .device = device(),
                                .keep_folds = true});
  }
}

TEST_P(Settling, UnpenalisedTermsStaySoBesideVeryLightPenalties) {
  Table table = make_table({.rows = 24, .features = 40});
  for (size_t e = 0; e < table.x.size(); ++e) table.x[e] *= std::pow(10, e % 40 % 6) / 100;
  std::vector<double> factors(40, 1);
  factors[0] = factors[1] = 0;
  Options options{.standardize = false,
                  .lambdas = {1e-10},
                  .validation = cyclic_folds(table.rows(), 3),
                  .device = device()};
  options.penalty_factors = factors;
  const double lightest = sweep(table.dataset(), options).points[0].cv_mean;
  // Both lambdas interpolate the training rows, so they give the same models.
  options.lambdas = {1e-6};
  EXPECT_NEAR(lightest / sweep(table.dataset(), options).points[0].cv_mean, 1, 1e-4);
}

TEST_P(Settling, ATargetWithNoNoiseIsVerifiedAtLambdaZero) {
  Table table = make_table({.rows = 100, .features = 10});
  for (Index row = 0; row < table.rows(); ++row) {
    table.y[row] = table.x[row * 10] - 3 * table.x[row * 10 + 1];
  }
  const Options options{
      .lambdas = {0.1, 0}, .solver = Solver::gradient_descent, .verify = true, .device = device()};
  EXPECT_TRUE(sweep(table.dataset(), options).verification.value().passed);
}

TEST_P(Settling, AModelThatMeetsOnlyTheToleranceHasNotConverged) {
  Random random(1);
  const Table table = draw(Family::binomial, Shape::wide, random);
  Options options{.lambdas = {1e-9}, .validation = NoValidation{}, .device = device()};
  bool has_met_only_the_tolerance = false;
  for (options.max_iterations = 10; options.max_iterations < 40; options.max_iterations += 3) {
    const Result result = sweep(table.dataset(), options);
    if (result.model.converged || result.model.kkt > 1e-6) continue;
    has_met_only_the_tolerance = true;
    EXPECT_FALSE(result.points[0].converged);
    EXPECT_TRUE(warns(result, "the score did not settle"));
    break;
  }
  EXPECT_TRUE(has_met_only_the_tolerance);
}

}  // namespace
}  // namespace glmsweep::test
