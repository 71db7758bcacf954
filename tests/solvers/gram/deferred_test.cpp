// Ridge paths that are scored without their coefficients, of which only the chosen are formed.
#include <algorithm>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

class UnformedModels : public SweepTest {
 protected:
  /// A sweep that keeps no model reports what an audited one does.
  static Result expect_same_as_kept(const Table& table, Options options) {
    options.threads = 2;
    const Result kept = run_audited(table, options);
    options.device = device();
    Result found = sweep(table.dataset(), options);
    EXPECT_EQ(found.chosen, kept.chosen);
    EXPECT_EQ(curve(found, &Point::nonzero), curve(kept, &Point::nonzero));
    EXPECT_EQ(found.cv_means, kept.cv_means);
    EXPECT_TRUE(all_close(found.model.coefficients, kept.model.coefficients, 1e-11));
    return found;
  }

  static Options long_path(const Table& table) {
    return {.lambdas = log_spaced(300, 1e-3, 14), .validation = cyclic_folds(table.rows(), 3)};
  }
};
GLMSWEEP_TEST_ON_DEVICES(UnformedModels);

TEST_P(UnformedModels, ManyTargetsAreScoredFromTheSpectrum) {
  Table table = make_table({.rows = 61, .features = 9, .targets = 6, .weighted = true})
                    .with_new_column([](Index) { return 3.0; });
  for (Index row = 0; row < table.rows(); ++row) table.y[row * table.targets + 2] = 7;
  for (const bool plain : {true, false}) {
    Options options = long_path(table);
    options.intercept = options.standardize = plain;
    options.select_shared = !plain;
    // Without an intercept the constant column fits the constant target, which is then measured.
    const Result result = expect_same_as_kept(table, options);
    EXPECT_EQ(result.plan.methods == std::vector<std::string>{"spectral"}, plain);
  }
}

TEST_P(UnformedModels, EqualAndNearlyEqualEigenvaluesLoseNoDigits) {
  for (const double nudge : {0.0, 1e-11, 1e-7, 1e-6, 1e-4}) {
    // Balanced indicators have one eigenvalue many times over; the held-out rows are not balanced.
    Table table = make_table({.rows = 45, .features = 0, .targets = 4});
    Random random(3);
    for (Index level = 0; level < 8; ++level) {
      table = table.with_new_column([&](Index row) {
        return (row % 8 == level ? 1 : 0) + (row < 32 ? nudge : 1) * random.normal();
      });
    }
    Options options = long_path(table);
    FoldIds folds{std::vector<Index>(32, -1)};
    folds.ids.resize(table.rows(), 0);
    options.validation = folds;
    EXPECT_TRUE(used_method(expect_same_as_kept(table, options), "spectral")) << nudge;
  }
}

TEST_P(UnformedModels, APerfectFitAmongTheTargetsIsStillMeasured) {
  Table table = make_table({.rows = 41, .features = 4, .targets = 5});
  for (Index row = 0; row < table.rows(); ++row) {
    table.y[row * table.targets + 3] = table.at(row, 0) - 2 * table.at(row, 2);
  }
  Options options = long_path(table);
  options.lambdas.push_back(1e-9);
  EXPECT_LT(expect_same_as_kept(table, options).chosen_points[3].cv_mean, 1e-15);
}

TEST_P(UnformedModels, TargetsChooseAmongFormedAndUnformedPaths) {
  for (const Index features : {5, 23}) {
    Table table = make_table({.rows = 31, .features = features, .targets = 7});
    for (Index row = 0; row < table.rows(); ++row) {
      table.y[row * table.targets + 4] += 30 * table.at(row, 0) * table.at(row, 1);
    }
    Options options = long_path(table);
    options.paths = {{0, options.lambdas, 1}, {1, {0.3}, 1}, {0, options.lambdas, 2}};
    options.lambdas.clear();
    const Result result = expect_same_as_kept(table, options);
    EXPECT_EQ(used_method(result, "dual"), features == 23);
    EXPECT_GT(std::ranges::max(result.chosen), 14);
    EXPECT_LE(std::ranges::min(result.chosen), 14);
  }
}

TEST_P(UnformedModels, TheDualFormTakesUnpenalisedTermsAndWeights) {
  Table table = make_table({.rows = 23, .features = 259, .targets = 2, .weighted = true});
  table = table.with_new_column([&](Index row) { return table.at(row, 3) + 2; })
              .with_new_column([](Index row) { return row == 4 ? 1.0 : 0.0; });
  Options options{.lambdas = {300, 3, 1e-3}, .validation = cyclic_folds(table.rows(), 3)};
  options.penalty_factors = log_spaced(0.3, 30, static_cast<int>(table.features));
  for (const Index j : {3, 100, 259, 260}) options.penalty_factors[j] = 0;
  for (const bool intercept : {true, false}) {
    for (const bool standardize : {true, false}) {
      options.intercept = intercept;
      options.standardize = standardize;
      const Result result = expect_same_as_kept(table, options);
      EXPECT_EQ(result.plan.methods, std::vector<std::string>{"dual"});
      const std::vector<double>& beta = result.model.coefficients;
      EXPECT_TRUE(!intercept || all_close({beta[1 + 3]}, {beta[1 + 259]}, 1e-9));
    }
  }
}

TEST_P(UnformedModels, RepeatedWideRowsAreMeasuredOnTheRows) {
  Table table = make_table({.rows = 12, .features = 259});
  for (Index j = 0; j < table.features; ++j) table.at(7, j) = table.at(1, j);
  const Result result =
      expect_same_as_kept(table, {.lambdas = {1, 1e-6, 0}, .validation = cyclic_folds(12, 3)});
  EXPECT_GT(result.plan.evaluations, 0);
}

}  // namespace
}  // namespace glmsweep::test
