// How rows are dealt into folds.
#include <algorithm>
#include <cmath>

#include "tests/sweep/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Splits = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Splits);

/// The number of rows that each split holds out, among those that `counts` accepts.
template <class Counts>
std::vector<Index> fold_sizes(const Result& result, const Counts& counts) {
  std::vector<Index> sizes(result.splits);
  for (Index row = 0; row < std::ssize(result.folds); ++row) {
    if (result.folds[row] >= 0 && counts(row)) {
      ++sizes.at(result.folds[row]);
    }
  }
  return sizes;
}

bool any_row(Index /*row*/) { return true; }

Index size_range(const std::vector<Index>& sizes) {
  return std::ranges::max(sizes) - std::ranges::min(sizes);
}

/// 301 rows, of which the first 33 are the rare class.
Table make_sorted_classes() {
  Table table = make_table({.features = 2});
  for (Index row = 0; row < table.rows(); ++row) {
    table.y[row] = row < 33 ? 1 : 0;
  }
  return table;
}

TEST_P(Splits, KFoldHoldsEveryRowOutOnceInEqualFolds) {
  const Result result = run(make_table({.features = 2}), {.lambdas = {1}, .validation = KFold{8}});
  EXPECT_EQ(result.splits, 8);
  ASSERT_EQ(result.folds.size(), 301U);
  EXPECT_EQ(std::ranges::min(result.folds), 0);
  EXPECT_EQ(size_range(fold_sizes(result, any_row)), 1);
  EXPECT_FALSE(std::ranges::is_sorted(result.folds));
  EXPECT_NE(result.folds, cyclic_folds(301, 8).ids);
}

TEST_P(Splits, KFoldIsStratifiedByClass) {
  const Table table = make_sorted_classes();
  const Result result = run(table, {.lambdas = {1}, .validation = KFold{5}});
  EXPECT_LE(size_range(fold_sizes(result, any_row)), 1);
  for (const double label : {0.0, 1.0}) {
    EXPECT_LE(size_range(fold_sizes(result, [&](Index row) { return table.y[row] == label; })), 1);
  }
}

TEST_P(Splits, HoldoutIsOneStratifiedSplit) {
  const Table table = make_sorted_classes();
  const Result result = run_audited(table, {.lambdas = {1, 0.1}, .validation = Holdout{0.25}});
  ASSERT_EQ(result.splits, 1);
  const auto is_rare = [&](Index row) { return table.y[row] == 1; };
  EXPECT_NEAR(static_cast<double>(fold_sizes(result, any_row)[0]), 0.25 * 301, 1);
  EXPECT_NEAR(static_cast<double>(fold_sizes(result, is_rare)[0]), 0.25 * 33, 1);
  EXPECT_TRUE(std::isnan(result.points[0].cv_se));
}

TEST_P(Splits, TheSeedDecidesTheShuffle) {
  const Table table = make_table({.features = 2});
  for (const Validation& validation : {Validation{KFold{4}}, Validation{Holdout{}}}) {
    const auto folds = [&](std::uint64_t seed) {
      return run(table, {.lambdas = {1}, .validation = validation, .seed = seed}).folds;
    };
    EXPECT_EQ(folds(7), folds(7));
    EXPECT_NE(folds(7), folds(8));
  }
}

TEST_P(Splits, GivenIdsAreRenumberedInSortedOrder) {
  const Result result =
      run_audited(make_table({.rows = 9, .features = 2}),
                  {.lambdas = {1}, .validation = FoldIds{{40, 7, -1, 7, 1000, 40, 7, -1, 7}}});
  EXPECT_EQ(result.splits, 3);
  EXPECT_EQ(result.folds, (std::vector<Index>{1, 0, -1, 0, 2, 1, 0, -1, 0}));
}

TEST_P(Splits, RowsOfZeroWeightAreInNoFold) {
  Table table = make_table({.features = 2, .weighted = true});
  for (Index row = 0; row < table.rows(); row += 3) {
    table.weights[row] = 0;
  }
  for (const Validation& validation : {Validation{KFold{4}}, Validation{cyclic_folds(301, 4)}}) {
    const Result result = run_audited(table, {.lambdas = {1}, .validation = validation});
    for (Index row = 0; row < table.rows(); ++row) {
      EXPECT_EQ(result.folds[row] == -1, table.weights[row] == 0) << "row " << row;
    }
  }
}

TEST_P(Splits, AsManyFoldsAsRows) {
  for (const Family family : kFamilies) {
    const Result result = run_audited(make_table({.family = family, .rows = 19, .features = 3}),
                                      {.lambdas = {1, 0.1}, .validation = KFold{19}});
    EXPECT_EQ(fold_sizes(result, any_row), std::vector<Index>(19, 1));
  }
}

TEST_P(Splits, AFoldModelIsTheFitToItsTrainingRows) {
  for (const Family family : kFamilies) {
    const Table table = make_table({.family = family, .weighted = true});
    Options options = tight_options(family, table.rows());
    const Result whole = run(table, options);

    std::vector<Index> training;
    for (Index row = 0; row < table.rows(); ++row) {
      if (whole.folds[row] != 1) {
        training.push_back(row);
      }
    }
    options.validation = NoValidation{};
    const Result part = run(table.with_rows(training), options);
    for (Index point = 0; point < std::ssize(whole.points); ++point) {
      EXPECT_TRUE(all_close(fold_fit(whole, 1, point), full_fit(part, point), kSameModel));
    }
  }
}

}  // namespace
}  // namespace glmsweep::test
