// How rows are dealt into folds.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/support/sweep_test.hpp"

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

TEST_P(Splits, MultinomialFoldsAreStratified) {
  const Table table = make_table({.family = Family::multinomial, .rows = 61, .features = 1});
  const Result result =
      run(table, {.family = Family::multinomial, .lambdas = {1}, .validation = KFold{4}});
  for (const double label : result.model.classes) {
    EXPECT_LE(size_range(fold_sizes(result, [&](Index row) { return table.y[row] == label; })), 1);
  }
}

TEST_P(Splits, GroupsStayTogetherInFoldsThatShareOutEachClass) {
  const Table table = make_sorted_classes();
  Options options{.lambdas = {1}, .validation = KFold{4}};
  for (Index row = 0; row < table.rows(); ++row) options.groups.push_back(row / 3 * 1000 - 5000);
  const auto expect_together = [](const Result& result) {
    for (Index row = 0; row < 301; ++row) EXPECT_EQ(result.folds[row], result.folds[row / 3 * 3]);
  };
  const auto is_rare = [&](Index row) { return table.y[row] == 1; };

  const Result folds = run_audited(table, options);
  expect_together(folds);
  EXPECT_LE(size_range(fold_sizes(folds, is_rare)), 3);
  EXPECT_LE(size_range(fold_sizes(folds, any_row)), 6);
  options.seed = 1;
  EXPECT_NE(run(table, options).folds, folds.folds);

  options.validation = Holdout{0.25};
  const Result holdout = run(table, options);
  expect_together(holdout);
  EXPECT_NEAR(static_cast<double>(fold_sizes(holdout, is_rare)[0]), 0.25 * 33, 3);
  EXPECT_NEAR(static_cast<double>(fold_sizes(holdout, any_row)[0]), 0.25 * 301, 6);
}

TEST_P(Splits, AsManyFoldsAsGroupsLeavesNoneEmpty) {
  const Result result =
      run(make_table({.rows = 9, .features = 1}),
          {.lambdas = {1}, .validation = KFold{3}, .groups = {5, 5, 5, 5, 5, 5, 5, 2, 9}});
  std::vector<Index> sizes = fold_sizes(result, any_row);
  std::ranges::sort(sizes);
  EXPECT_EQ(sizes, (std::vector<Index>{1, 1, 7}));
}

TEST_P(Splits, RepeatsShuffleAnewAndNumberTheirSplitsInTurn) {
  const Table table = make_table({.rows = 31, .features = 2});
  Options options{.lambdas = {1, 0.1}, .validation = KFold{3}};
  const Result once = run(table, options);
  options.repeats = 2;
  const Result twice = run_audited(table, options);
  EXPECT_EQ(twice.splits, 6);
  ASSERT_EQ(twice.folds.size(), 62U);
  EXPECT_EQ(std::vector(twice.folds.begin(), twice.folds.begin() + 31), once.folds);
  std::vector second(twice.folds.begin() + 31, twice.folds.end());
  for (Index& split : second) split -= 3;
  EXPECT_EQ(std::ranges::min(second), 0);
  EXPECT_NE(second, once.folds);
}

TEST_P(Splits, ATimeSeriesTrainsOnThePastAlone) {
  for (const Family family : kFamilies) {
    const Table table = make_table({.family = family, .rows = 42, .features = 2});
    Options options = tight_options(family, table.rows());
    options.validation = TimeSeries{3};
    const Result series = run_audited(table, options);
    for (Index row = 0; row < table.rows(); ++row) {
      EXPECT_EQ(series.folds[row], row < 12 ? -1 : (row - 12) / 10);
    }
    std::vector<Index> past(22);
    std::iota(past.begin(), past.end(), 0);
    options.validation = NoValidation{};
    EXPECT_TRUE(all_close(fold_fit(series, 1, 4), full_fit(run(table.with_rows(past), options), 4),
                          kSameModel));
  }
}

TEST_P(Splits, AListedSplitTrainsOnItsOwnRows) {
  const auto rows = [](Index begin, Index end) {
    std::vector<Index> listed(end - begin);
    std::iota(listed.begin(), listed.end(), begin);
    return listed;
  };
  // Two folds that leave rows out, a growing window, and splits that overlap.
  const std::vector<std::pair<std::vector<ListedSplit>, Index>> cases = {
      {{{rows(0, 25), rows(25, 50)}, {rows(25, 50), rows(0, 25)}}, 1},
      {{{rows(0, 30), rows(30, 40)}, {rows(0, 40), rows(40, 55)}}, 1},
      {{{rows(0, 30), rows(35, 60)}, {rows(10, 45), rows(50, 60)}}, 2}};
  for (const Family family : kFamilies) {
    const Table table = make_table({.family = family, .rows = 60, .features = 2});
    for (const auto& [splits, repeats] : cases) {
      Options options = tight_options(family, table.rows());
      options.validation = ListedSplits{splits};
      const Result listed = run(table, options);
      EXPECT_EQ(std::ssize(listed.folds), repeats * table.rows());
      options.validation = NoValidation{};
      const Result alone = run(table.with_rows(splits[1].train), options);
      EXPECT_TRUE(all_close(fold_fit(listed, 1, 4), full_fit(alone, 4), kSameModel));
    }
  }
}

TEST_P(Splits, OptionsThatContradictTheValidationAreRefused) {
  const Table table = make_table({.rows = 4, .features = 1});
  const auto refusal = [&](const Options& options) -> std::string {
    try {
      run(table, options);
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  };
  const std::vector<std::pair<Options, std::string>> cases = {
      {{.validation = KFold{3}, .groups = {1, 1, 2, 2}}, "more folds (3) than groups (2)"},
      {{.validation = KFold{2}, .groups = {1, 2}}, "2 group ids for 4 rows"},
      {{.validation = Holdout{}, .groups = {1, 1, 1, 1}}, "2 or more groups"},
      {{.validation = LeaveOneOut{}, .groups = {1, 1, 2, 2}}, "groups need k-fold"},
      {{.validation = KFold{2}, .repeats = 0}, "repeats must be from 1 to 10000"},
      {{.validation = KFold{2}, .repeats = 10001}, "repeats must be from 1 to 10000"},
      {{.validation = TimeSeries{2}, .repeats = 2}, "repeats need k-fold"},
      {{.validation = TimeSeries{4}}, "needs 5 rows"},
      {{.validation = TimeSeries{0}}, "1 or more folds"},
      {{.validation = Holdout{}, .repeats = 3, .selection = Selection::one_se}, "in each repeat"}};
  for (const auto& [options, words] : cases) {
    EXPECT_NE(refusal(options).find(words), std::string::npos) << words;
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
