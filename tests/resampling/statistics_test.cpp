// What the resampling promises, over many seeded data sets: p-values that are uniform under the
// null, intervals that cover at their rate, a bound that holds, and a score that is not flattered.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

class Statistics : public SweepTest {
 protected:
  void SetUp() override {
    SweepTest::SetUp();
    if (!IsSkipped() && !HasFailure() && is_instrumented()) GTEST_SKIP() << "too slow";
  }

  static Result quickly(const Table& table, Options options) {
    options.device = device();
    return sweep(table.dataset(), options);
  }

  /// Independent normal features, and y = the first `causes` of them + noise.
  static Table plain_table(Index rows, Index features, Index causes, std::uint64_t seed) {
    Random random(seed);
    Table table{.features = features};
    for (Index i = 0; i < rows; ++i) {
      table.y.push_back(random.normal());
      for (Index j = 0; j < features; ++j) {
        table.x.push_back(random.normal());
        table.y.back() += j < causes ? table.x.back() : 0;
      }
    }
    return table;
  }

  /// Expects each share of the p-values to be within 3.3 standard errors of its level.
  static void expect_uniform(const std::vector<double>& p_values) {
    const auto count = static_cast<double>(p_values.size());
    for (const double level : {0.1, 0.2, 0.5}) {
      const auto below =
          std::ranges::count_if(p_values, [&](double p) { return p < level + 1e-9; });
      EXPECT_NEAR(static_cast<double>(below) / count, level,
                  3.3 * std::sqrt(level * (1 - level) / count));
    }
  }
};
GLMSWEEP_TEST_ON_DEVICES(Statistics);

TEST_P(Statistics, PValuesAreUniformUnderTheNull) {
  enum Kind { kRidge, kLasso, kStratified, kWeighted, kKinds };
  for (int kind = 0; kind < kKinds; ++kind) {
    SCOPED_TRACE(kind);
    std::vector<double> p_values;
    for (std::uint64_t seed = 0; seed < 300; ++seed) {
      Table table = plain_table(40, 4, 0, seed);
      for (Index i = 0; i < table.rows(); ++i) {
        if (kind == kStratified) table.y[i] = table.y[i] > 0.5 ? 1 : 0;
        if (kind != kWeighted) continue;
        table.weights.push_back(i % 2 == 0 ? 1 : 25);
        table.y[i] /= std::sqrt(table.weights[i]);
      }
      const Options options{.l1_ratios = {kind == kLasso ? 1.0 : 0.0},
                            .n_lambdas = 4,
                            .lambda_min_ratio = kind == kLasso ? 0.3 : 1e-3,
                            .validation = KFold{4},
                            .seed = seed,
                            .permutations = 9};
      p_values.push_back(quickly(table, options).permutations.value().p_values[0]);
    }
    expect_uniform(p_values);
  }
}

TEST_P(Statistics, TheFamilyWiseErrorIsHeldOverTargetsOfAnyScale) {
  constexpr Index kTargets = 6;
  std::vector<double> least;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Table table = plain_table(30, 3, 1, seed);
    const std::vector<double> caused = std::exchange(table.y, {});
    table.targets = kTargets;
    Random random(1000 + seed);
    for (Index k = 0; k < 30 * kTargets; ++k)
      table.y.push_back(random.normal() * std::pow(10, k % kTargets));
    const Options options{
        .lambdas = {3, 0.1}, .validation = KFold{3}, .seed = seed, .permutations = 19};
    least.push_back(
        std::ranges::min(quickly(table, options).permutations.value().family_wise_p_values));
    if (seed > 0) continue;
    for (Index i = 0; i < table.rows(); ++i)
      table.y[i * kTargets] = 1e-3 * (caused[i] + 3 * table.at(i, 0));
    EXPECT_EQ(quickly(table, options).permutations.value().family_wise_p_values[0], 0.05);
  }
  expect_uniform(least);
}

TEST_P(Statistics, IntervalsCoverAtTheirRateAndGroupsWidenThem) {
  constexpr int kRuns = 200;
  constexpr Index kCopies = 4;
  std::array<double, 3> covered{};
  for (std::uint64_t seed = 0; seed < kRuns; ++seed) {
    const Table table = plain_table(150, 2, 1, seed);
    Options options{.lambdas = {0},
                    .validation = NoValidation{},
                    .seed = seed,
                    .bootstrap = 100,
                    .confidence = 0.8};
    const auto covers = [&](const Table& rows) {
      const Bootstrap found = quickly(rows, options).bootstrap.value();
      return found.low[1] < 1 && 1 < found.high[1] ? 1.0 / kRuns : 0;
    };
    covered[0] += covers(table);
    std::vector<Index> originals;
    for (Index k = 0; k < kCopies * table.rows(); ++k) originals.push_back(k / kCopies);
    covered[1] += covers(table.with_rows(originals));
    options.groups = originals;
    covered[2] += covers(table.with_rows(originals));
  }
  const double error = 3 * std::sqrt(0.8 * 0.2 / kRuns);
  EXPECT_NEAR(covered[0], 0.8, error);
  EXPECT_LT(covered[1], 0.6);
  EXPECT_NEAR(covered[2], 0.8, error);
}

TEST_P(Statistics, StableTermsAreTheCausesAndTheBoundHolds) {
  constexpr int kRuns = 10;
  double false_terms = 0;
  double bound = 0;
  for (std::uint64_t seed = 0; seed < kRuns; ++seed) {
    const Options options{.l1_ratios = {1},
                          .lambdas = {0.6, 0.45, 0.3},
                          .validation = NoValidation{},
                          .seed = seed,
                          .stability = 40};
    const Stability found = quickly(plain_table(120, 100, 3, seed), options).stability.value();
    EXPECT_THAT(std::span(found.highest).first(3), ::testing::Each(::testing::Ge(0.75)));
    false_terms += static_cast<double>(std::count_if(found.highest.begin() + 3, found.highest.end(),
                                                     [](double share) { return share >= 0.75; }));
    ASSERT_EQ(found.point, 2);
    EXPECT_DOUBLE_EQ(found.false_selections[2],
                     found.selected[2] * found.selected[2] / (0.5 * 100));
    bound += found.false_selections[2];
  }
  EXPECT_LT(bound, 2 * kRuns);
  EXPECT_LE(false_terms, bound);
}

TEST_P(Statistics, TheNestedScoreOfNoiseIsNotFlattered) {
  constexpr int kRuns = 60;
  double chosen = 0;
  double nested = 0;
  for (std::uint64_t seed = 0; seed < kRuns; ++seed) {
    // Each path can use one feature, so the search picks the luckiest.
    Table table = plain_table(48, 12, 0, seed);
    for (double& y : table.y) y = y > 0 ? 1 : 0;
    Options options{.validation = KFold{3}, .seed = seed, .metric = Metric::auc, .nested = 3};
    for (Index j = 0; j < table.features; ++j) {
      options.paths.push_back({0, {1}, 1, std::vector<double>(table.features, 1e6)});
      options.paths.back().penalty_factors[j] = 1;
    }
    const Result result = quickly(table, options);
    chosen += result.chosen_points[0].cv_mean / kRuns;
    nested += result.nested.value().mean / kRuns;
  }
  EXPECT_GT(chosen, 0.6);
  EXPECT_NEAR(nested, 0.5, 0.04);
}

}  // namespace
}  // namespace glmsweep::test
