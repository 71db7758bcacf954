// Far more columns than rows.
#include "tests/sweep/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using WideData = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(WideData);

TEST_P(WideData, EveryFamilyAndPenaltyIsOptimal) {
  const Index rows = is_instrumented() ? 14 : 38;
  const Index features = is_instrumented() ? 67 : 1031;
  for (const Family family : kAllFamilies) {
    run_audited(make_table({.family = family, .rows = rows, .features = features}),
                {.family = family,
                 .l1_ratios = penalties(),
                 .n_lambdas = is_instrumented() ? 3 : 10,
                 .validation = KFold{3},
                 .verify = true});
  }
}

TEST_P(WideData, WithWeightsFactorsAndConstantColumns) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .rows = 30, .features = 90, .weighted = true})
                            .with_new_column([](Index) { return 2.0; })
                            .with_new_column([](Index row) { return row == 4 ? 1.0 : 0.0; });
    Options options = tight_penalties(family, table.rows());
    options.lambdas = {0.1};
    options.verify = true;
    options.penalty_factors = log_spaced(0.3, 30, static_cast<int>(table.features));
    options.penalty_factors[7] = 0;
    for (const bool plain : {true, false}) {
      options.intercept = options.standardize = plain;
      run_audited(table, options);
    }
  }
}

TEST_P(WideData, EqualsTheSameRowsRepeatedUntilTheyAreTall) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .rows = 15, .features = 40});
    std::vector<Index> copies(8 * table.rows());
    for (Index row = 0; row < std::ssize(copies); ++row) {
      copies[row] = row % table.rows();
    }
    Options options = tight_penalties(family, table.rows());
    options.lambdas = {0.1};
    const Result wide = run(table, options);
    options.validation = cyclic_folds(std::ssize(copies), 3);
    EXPECT_TRUE(same_sweep(wide, run(table.with_rows(copies), options), kSameModel))
        << family_name(family);
  }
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
