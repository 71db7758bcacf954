// Far more columns than rows.
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using WideData = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(WideData);

TEST_P(WideData, EveryFamilyAndPenaltyIsOptimal) {
  const Index rows = is_instrumented() ? 14 : 38;
  const Index features = is_instrumented() ? 257 : 1031;
  for (const Family family : kAllFamilies) {
    run_audited(make_table({.family = family, .rows = rows, .features = features}),
                {.family = family,
                 .l1_ratios = penalties(),
                 .n_lambdas = is_instrumented() ? 3 : 10,
                 .validation = KFold{3},
                 .verify = true});
  }
}

TEST_P(WideData, RidgeClassifiersAreSolvedInTheSpanOfTheirRows) {
  for (const Family family : {Family::binomial, Family::multinomial}) {
    Table table = make_table({.family = family, .rows = 15, .features = 515, .weighted = true});
    table.weights[3] = 0;
    for (Index j = 0; j < table.features; ++j) table.at(1, j) = table.at(0, j);
    // Each split has a span of its own only if it has its own standardisation.
    for (const bool is_plain : {true, false}) {
      Options options{
          .family = family, .lambdas = {10, 0.1, 1e-4}, .validation = KFold{2}, .verify = true};
      options.standardize = options.intercept = is_plain;
      EXPECT_TRUE(used_method(run_audited(table, options), "row-span"));
    }
  }
}

TEST_P(WideData, UnpenalisedTermsStandBesideTheSpanOfTheRows) {
  for (const Family family : {Family::binomial, Family::multinomial}) {
    const Table table = make_table({.family = family, .rows = 40, .features = 515, .signal = 0.5});
    for (const bool is_plain : {true, false}) {
      if (is_instrumented() && is_plain != (family == Family::binomial)) continue;
      Options options{.family = family, .lambdas = {10, 0.1}, .validation = KFold{2}};
      options.standardize = options.intercept = is_plain;
      options.penalty_factors.assign(table.features, 1);
      options.penalty_factors[100] = 0;
      const Result result = run_audited(table, options);
      EXPECT_TRUE(used_method(result, "row-span"));
      EXPECT_LT(result.plan.passes, 60 * result.models);
    }
  }
}

TEST_P(WideData, ThreadsShareTheProductsOfVeryWideRows) {
  if (is_instrumented()) GTEST_SKIP() << "too slow";
  for (const Family family : kAllFamilies) {
    run_audited(make_table({.family = family, .rows = 30, .features = 4111}),
                {.family = family,
                 .l1_ratios = {0, 1},
                 .n_lambdas = 4,
                 .validation = KFold{2},
                 .threads = 3});
  }
}

TEST_P(WideData, WithWeightsFactorsAndConstantColumns) {
  for (const Family family : kAllFamilies) {
    const Table table =
        make_table({.family = family, .rows = 20, .features = 257, .weighted = true})
            .with_new_column([](Index) { return 2.0; })
            .with_new_column([](Index row) { return row == 4 ? 1.0 : 0.0; });
    Options options = tight_penalties(family, table.rows());
    options.lambdas = {0.1};
    options.verify = true;
    options.penalty_factors = log_spaced(0.3, 30, static_cast<int>(table.features));
    options.penalty_factors[7] = 0;
    for (const bool plain : {true, false}) {
      if (is_instrumented() && plain == (family == Family::binomial)) continue;
      options.intercept = options.standardize = plain;
      run_audited(table, options);
    }
  }
}

TEST_P(WideData, RandomShapesWeightsAndGrids) {
  const std::uint64_t seeds = is_instrumented() ? 4 : 36;
  for (std::uint64_t seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    Random random(seed);
    const Family family = seed % 2 == 0 ? Family::gaussian : kAllFamilies[1 + seed / 2 % 2];
    const Table table = make_table({.family = family,
                                    .rows = random.integer(12, is_instrumented() ? 20 : 90),
                                    .features = random.integer(257, 400),
                                    .targets = random.integer(1, 2),
                                    .weighted = random.coin(),
                                    .seed = seed});
    Options options{.family = family,
                    .intercept = random.coin(),
                    .standardize = random.coin(),
                    .l1_ratios = {0, random.coin() ? 1 : random.uniform(0.05, 1)},
                    .n_lambdas = static_cast<int>(random.integer(2, is_instrumented() ? 3 : 30)),
                    .validation = random.coin() ? Validation{KFold{3}} : TimeSeries{2},
                    .seed = seed,
                    .verify = true};
    for (Index j = 0; seed % 3 == 1 && j < table.features; ++j) {
      const bool is_free = j == 5 && family == Family::gaussian;
      options.penalty_factors.push_back(is_free ? 0 : random.uniform(0.5, 2));
    }
    const Result result = run_audited(table, options);
    EXPECT_TRUE(used_method(result, "working-set"));
    EXPECT_EQ(used_method(result, "dual"), family == Family::gaussian);
  }
}

TEST_P(WideData, AnElasticNetMaySelectFarMoreTermsThanThereAreRows) {
  const Result result = run_audited(make_table({.rows = 9, .features = 257}),
                                    {.paths = {{0.01, {30, 10, 3, 1}}}, .validation = Holdout{}});
  EXPECT_GT(result.points.back().nonzero, 130);
}

TEST_P(WideData, EqualsTheSameRowsRepeatedUntilTheyAreTall) {
  for (const Family family : kAllFamilies) {
    if (is_instrumented() && family != Family::gaussian) continue;
    const Table table = make_table({.family = family, .rows = 15, .features = 257});
    std::vector<Index> copies(18 * table.rows());
    for (Index row = 0; row < std::ssize(copies); ++row) {
      copies[row] = row % table.rows();
    }
    Options options = tight_penalties(family, table.rows());
    options.lambdas = {0.1};
    const Result wide = run(table, options);
    options.validation = cyclic_folds(std::ssize(copies), 3);
    const Result tall = run(table.with_rows(copies), options);
    EXPECT_TRUE(same_sweep(wide, tall, kSameModel)) << family_name(family);
    EXPECT_TRUE(used_method(wide, "working-set"));
    EXPECT_EQ(used_method(wide, "dual"), family == Family::gaussian);
    EXPECT_FALSE(used_method(tall, "dual"));
    // A classifier of this many terms is screened however tall it is.
    EXPECT_EQ(used_method(tall, "working-set"), family != Family::gaussian);
  }
}

TEST_P(WideData, UnstandardisedRidgeBesideATimestampHasTheExactScores) {
  if (is_instrumented()) GTEST_SKIP() << "too slow here";
  Table table = make_table({.rows = 45, .features = 1100});
  for (Index row = 0; row < table.rows(); ++row) table.at(row, 0) = 1.7e12 + 1e9 * table.at(row, 0);
  Options options{.standardize = false, .lambdas = {1e-2, 1e-5}, .validation = KFold{3}};
  const Result found = run_audited(table, options);
  // Its penalty is too small to matter, and with none the dual form projects the column out.
  options.penalty_factors.assign(table.features, 1);
  options.penalty_factors[0] = 0;
  EXPECT_TRUE(all_close(found.cv_means, run(table, options).cv_means, 1e-4));
}

TEST_P(WideData, NeedsNoSquareMatrixOfTheColumns) {
  if (is_instrumented()) {
    GTEST_SKIP() << "too large here";
  }
  // That matrix would take over 100 GB.
  for (const Family family : kAllFamilies) {
    run_audited(make_table({.family = family, .rows = 12, .features = 120001}),
                {.family = family,
                 .l1_ratios = penalties(),
                 .lambdas = {0.2},
                 .validation = Holdout{0.25}});
  }
}

}  // namespace
}  // namespace glmsweep::test
