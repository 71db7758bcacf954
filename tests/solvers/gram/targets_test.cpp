// Many gaussian targets in one sweep.
#include <set>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using ManyTargets = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(ManyTargets);

void expect_own_fit(const Result& together, Index target, const Result& alone) {
  SCOPED_TRACE(::testing::Message() << "target " << target);
  EXPECT_EQ(together.chosen.at(target), alone.chosen[0]);
  std::vector<double> cv_means;
  for (Index point = 0; point < std::ssize(alone.points); ++point) {
    cv_means.push_back(together.cv_means.at(point * together.chosen.size() + target));
    EXPECT_TRUE(all_close(output_of(together, full_fit(together, point), target),
                          full_fit(alone, point), kSameModel));
    EXPECT_TRUE(all_close(output_of(together, fold_fit(together, 1, point), target),
                          fold_fit(alone, 1, point), kSameModel));
  }
  EXPECT_TRUE(all_close(cv_means, curve(alone, &Point::cv_mean), kSameModel));
}

TEST_P(ManyTargets, EachEqualsItsOwnSingleFitOnTallAndWideData) {
  for (const Index rows : {101, 16}) {
    const Table table = make_table(
        {.rows = rows, .features = rows > 99 ? 35 : 257, .targets = 5, .weighted = true});
    Options options = tight_penalties(Family::gaussian, rows);
    options.verify = true;
    const Result together = run_audited(table, options);
    EXPECT_GT(std::set(together.chosen.begin(), together.chosen.end()).size(), 1U);
    options.verify = false;
    for (const Index target : {0, 3, 4}) {
      expect_own_fit(together, target, run(table.with_target(target), options));
    }
  }
}

TEST_P(ManyTargets, CollinearTermsAreFactorisedOnceForAll) {
  Table table = make_table({.rows = 61, .features = 6, .targets = 4, .weighted = true});
  for (Index row = 0; row < table.rows(); ++row)
    table.at(row, 5) = table.at(row, 0) + 1e-6 * table.at(row, 5);
  // Equal penalty weights take the SVD of the factor, and unequal ones a second QR.
  for (const bool standardize : {true, false}) {
    Options options{.lambdas = {1, 1e-9, 1e-13, 0}, .validation = KFold{3}};
    options.standardize = standardize;
    const Result together = run_audited(table, options);
    EXPECT_TRUE(used_method(together, "qr"));
    for (const Index target : {0, 3})
      expect_own_fit(together, target, run(table.with_target(target), options));
  }
}

TEST_P(ManyTargets, ManyFoldsMergeInRuns) {
  Table table = make_table({.rows = 75, .features = 3, .targets = 2, .weighted = true});
  for (Index row = 0; row < table.rows(); ++row)
    table.at(row, 2) = table.at(row, 0) + 1e-4 * table.at(row, 2);
  for (const Validation& validation : {Validation(KFold{37}), Validation(TimeSeries{18})}) {
    const Result result =
        run_audited(table, {.paths = {{0, {0.1, 1e-9}}, {1, {0.1}}}, .validation = validation});
    EXPECT_TRUE(used_method(result, "qr"));
  }
}

TEST_P(ManyTargets, MoreTargetsThanRows) {
  const Index targets = is_instrumented() ? 13 : 1031;
  const Table table = make_table({.rows = 12, .features = 3, .targets = targets});
  Options options = tight_penalties(Family::gaussian, table.rows());
  options.lambdas = {0.1};
  const Result together = run_audited(table, options);
  for (const Index target : {Index{0}, targets / 2, targets - 1}) {
    expect_own_fit(together, target, run(table.with_target(target), options));
  }
}

TEST_P(ManyTargets, EachIsCertifiedOnItsOwnScale) {
  Table table = make_table({.rows = 61, .features = 5, .targets = 3});
  for (Index row = 0; row < table.rows(); ++row) {
    table.y[3 * row] *= 1e-9;
    table.y[3 * row + 2] = 1e9 * (1000 + table.y[3 * row + 2]);
  }
  run_audited(table, {.l1_ratios = penalties(),
                      .lambdas = {1e8, 0.1, 1e-10, 0},
                      .validation = KFold{2},
                      .verify = true});
}

TEST_P(ManyTargets, AnAutomaticL1ListStartsWhereNoTargetSelectsAnything) {
  const Table table = make_table({.rows = 61, .features = 5, .targets = 4});
  for (const bool is_plain : {true, false}) {
    Options options{.l1_ratios = {is_plain ? 1 : 0.3}, .n_lambdas = 2, .validation = KFold{3}};
    options.standardize = options.intercept = is_plain;
    if (!is_plain) options.penalty_factors = {1, 7, 0.2, 3, 1};
    const Point top = run_audited(table, options).points[0];
    EXPECT_EQ(top.nonzero, 0);
    options.lambdas = {0.999 * top.lambda};
    EXPECT_GT(run(table, options).points[0].nonzero, 0);
  }
}

}  // namespace
}  // namespace glmsweep::test
