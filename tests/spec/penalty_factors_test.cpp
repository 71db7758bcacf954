// Penalty factors, for all paths or for each.
#include <cmath>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using PenaltyFactors = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(PenaltyFactors);

TEST_P(PenaltyFactors, ZeroLeavesAFeatureUnpenalised) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .rows = 151, .features = 4});
    const Table kept = table.with_columns({1, 3});
    Options options = tight_penalties(family, table.rows());
    options.lambdas = {0};
    const Result expected = run(kept, options);
    options.lambdas = {1e12};
    options.penalty_factors = {1, 0, 1, 0};
    options.verify = true;
    const Result found = run_audited(table, options);
    for (Index point = 0; point < std::ssize(found.points); ++point) {
      EXPECT_TRUE(all_close(predict_at(found, point, table.x_view()),
                            expected.model.predict(kept.x_view()), kSameModel));
    }
  }
}

TEST_P(PenaltyFactors, AreUsedAsGivenAndEqualARescaledColumn) {
  const std::vector<double> factors = {4, 0.25, 9, 2};
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .rows = 151, .features = 4});
    for (const double l1_ratio : {0.0, 1.0}) {
      Table scaled = table;
      for (size_t entry = 0; entry < scaled.x.size(); ++entry) {
        scaled.x[entry] /= std::pow(factors[entry % factors.size()], l1_ratio == 0 ? 0.5 : 1);
      }
      Options options = tight_options(family, table.rows());
      options.standardize = false;
      options.paths = {{l1_ratio, {0.02}}};
      const Result expected = run(scaled, options);
      options.penalty_factors = factors;
      const Result found = run_audited(table, options);
      EXPECT_NEAR(found.points[0].cv_mean, expected.points[0].cv_mean, kSameModel);
      EXPECT_TRUE(all_close(found.model.predict(table.x_view()),
                            expected.model.predict(scaled.x_view()), kSameModel));
    }
  }
}

TEST_P(PenaltyFactors, AProductTakesTheLargestOfItsFeaturesUnlessEachTermHasOne) {
  const Table table = make_table({.features = 2});
  Options options = tight_penalties(Family::gaussian, table.rows());
  options.degrees = {2};
  options.verify = true;
  options.penalty_factors = {0, 3};
  const Result by_feature = run_audited(table, options);
  options.penalty_factors = {0, 3, 0, 3, 3};
  EXPECT_TRUE(same_sweep(run_audited(table, options), by_feature, kSameModel));
  options.penalty_factors = {1, 1, 1e9, 0, 1e9};
  EXPECT_EQ(run_audited(table, options).points.back().nonzero, 3);
}

TEST_P(PenaltyFactors, EachPathOfBandedRidgeEqualsItsOwnSweep) {
  for (const Family family : kAllFamilies) {
    for (const Index rows : {101, 13}) {
      SCOPED_TRACE(::testing::Message() << family_name(family) << ", " << rows << " rows");
      const Table table =
          make_table({.family = family, .rows = rows, .features = 30, .targets = 2});
      const auto bands = [](double first, double second) {
        std::vector<double> factors(10, first);
        factors.resize(30, second);
        return factors;
      };
      Options options = tight_options(family, rows);
      options.penalty_factors = bands(1, 5);
      options.paths = {{0, {0.3}, 1, bands(1e3, 1)}, {0, {0.3}}, {0, {0.3}, 1, bands(0.5, 1e6)}};
      options.verify = true;
      const Result banded = run_audited(table, options);

      options.paths = {{0, {0.3}}};
      options.penalty_factors = bands(0.5, 1e6);
      options.verify = false;
      const Result alone = run(table, options);
      EXPECT_TRUE(all_close(full_fit(banded, 2), full_fit(alone, 0), kSameModel));
      EXPECT_NEAR(banded.points[2].cv_mean, alone.points[0].cv_mean, kSameModel);
    }
  }
}

}  // namespace
}  // namespace glmsweep::test
