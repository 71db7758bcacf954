// Verification over the penalties, families and kinds of validation. Each test has the audit vouch
// for a result, expects it to pass, and then plants an error of the kind that an engine could make.
#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "host/reference/verify.hpp"
#include "tests/reference/reference_sweep.hpp"
#include "tests/support/audit.hpp"
#include "tests/support/results.hpp"

namespace glmsweep::test {
namespace {

struct SolvedCase {
  SolvedCase(Table data, Options settings, const std::vector<Index>& folds = {})
      : table(std::move(data)),
        options(std::move(settings)),
        result(reference_sweep(table, options, folds)) {
    for (Index target = 0; target < table.targets; ++target) {
      for (const PointAudit& point : audit(table, options, result, target)) {
        EXPECT_LE(point.kkt.value, options.tolerance_in_use() + point.kkt.rounding);
      }
    }
    EXPECT_TRUE(passes());
  }

  Verification verify() const { return detail::verify(table.dataset(), options, result); }
  bool passes() const { return verify().passed; }
  /// Whether it still passes with this added to the chosen model.
  bool passes_with(std::initializer_list<std::pair<Index, double>> changes) const {
    Result changed = result;
    for (const auto& [position, change] : changes) {
      changed.model.coefficients.at(position) += change;
    }
    return detail::verify(table.dataset(), options, changed).passed;
  }

  Table table;
  Options options;
  Result result;
};

TEST(VerifyLasso, FailsIfAZeroIsNotExactOrAnyCoefficientIsSlightlyWrong) {
  for (const Family family : kAllFamilies) {
    for (const double l1_ratio : {0.5, 1.0}) {
      const SolvedCase solved(make_table({.family = family, .rows = 61, .features = 6}),
                              {.family = family, .paths = {{l1_ratio, {0.15 / l1_ratio}}}});
      const std::vector<double>& b = solved.result.model.coefficients;
      for (Index j = 0; j < std::ssize(b); ++j) {
        EXPECT_FALSE(solved.passes_with({{j, b[j] == 0 ? 1e-30 : 1e-4}}))
            << family_name(family) << ", coefficient " << j;
      }
      EXPECT_GT(count_nonzero(b), solved.result.model.outputs());
    }
  }
}

TEST(VerifyLasso, FailsIfTheL1RatioIsMislabelled) {
  for (const Family family : kAllFamilies) {
    SolvedCase solved(make_table({.family = family, .features = 4}),
                      {.family = family, .paths = {{0.5, {0.05}}}});
    solved.result.points[0].l1_ratio = 0.51;
    EXPECT_FALSE(solved.passes()) << family_name(family);
  }
}

TEST(VerifyLasso, AcceptsAnyShareOfACoefficientBetweenCopiesThatKeepsItsSign) {
  const SolvedCase solved(make_table({.features = 2}).with_columns({0, 1, 0}),
                          {.paths = {{1, {0.05}}}, .tolerance = 1e-9});
  const std::vector<double>& b = solved.result.model.coefficients;
  const double total = b[1] + b[3];
  EXPECT_TRUE(solved.passes_with({{1, 0.3 * total - b[1]}, {3, 0.7 * total - b[3]}}));
  EXPECT_FALSE(solved.passes_with({{1, 1.3 * total - b[1]}, {3, -0.3 * total - b[3]}}));
}

TEST(VerifyFactors, FailsIfTheyWereIgnoredOrTakenFromTheWrongPlace) {
  for (const Family family : kAllFamilies) {
    SolvedCase solved(make_table({.family = family, .features = 2}),
                      {.family = family,
                       .penalty_factors = {0, 3},
                       .paths = {{0.5, {0.02}}, {0, {0.02}, 2, {2, 0.5}}}});
    solved.options.paths[1].penalty_factors.clear();
    EXPECT_FALSE(solved.passes());
    solved.options.paths[1].penalty_factors = {2, 0.5, 2, 0.5, 0.5};
    EXPECT_FALSE(solved.passes());
    solved.options.paths[1].penalty_factors = {2, 0.5, 2, 2, 0.5};
    EXPECT_TRUE(solved.passes());
    solved.options.penalty_factors.clear();
    EXPECT_FALSE(solved.passes());
  }
}

TEST(VerifyMultinomial, FailsIfAClassWithoutRowsHasSlopesOrNoFloor) {
  Table table = make_table({.family = Family::multinomial, .rows = 60, .features = 2});
  table.y[3] = 7;
  for (const bool intercept : {true, false}) {
    SolvedCase solved(
        table, {.family = Family::multinomial, .intercept = intercept, .paths = {{0, {0.1}}}},
        cyclic_folds(table.rows(), 2).ids);
    // The last model's last class: an intercept and two slopes.
    const auto absent = solved.result.fold_path.end() - 3;
    absent[1] = 1e-30;
    EXPECT_FALSE(solved.passes());
    absent[1] = 0;
    absent[0] += 8;
    EXPECT_FALSE(solved.passes());
    absent[0] -= 16;
    EXPECT_FALSE(solved.passes());
  }
}

TEST(VerifyTargets, ChecksTheFirstMiddleAndLastAtTheirOwnPoints) {
  SolvedCase solved(make_table({.rows = 61, .features = 3, .targets = 5}),
                    {.paths = {{0, {1, 0.1}}, {1, {0.01}}}}, cyclic_folds(61, 3).ids);
  for (const Index target : {0, 2, 4}) {
    EXPECT_FALSE(solved.passes_with({{4 * target, 1e-4}})) << "target " << target;
  }
  solved.result.fold_path.back() += 1e-4;
  EXPECT_FALSE(solved.passes());
}

TEST(VerifyWideData, FailsAChangeThatTheTrainingRowsCannotSee) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .rows = 12, .features = 200});
    const SolvedCase solved(table.with_new_column([&](Index row) { return table.at(row, 0); }),
                            {.family = family, .paths = {{0, {0.1}}, {0.5, {0.1}}, {1, {0.1}}}});
    EXPECT_FALSE(solved.passes_with({{1, 1e-3}, {201, -1e-3}})) << family_name(family);
  }
}

TEST(VerifySplits, FailsIfATimeSeriesTrainedOnLaterRows) {
  std::vector<Index> blocks(60);
  for (Index row = 0; row < 60; ++row) {
    blocks[row] = row / 15 - 1;
  }
  const Table table = make_table({.rows = 60, .features = 3});
  SolvedCase solved(table, {.paths = {{1, {0.1}}}, .validation = TimeSeries{3}}, blocks);
  solved.result = reference_sweep(table, {.paths = solved.options.paths}, blocks);
  EXPECT_FALSE(solved.passes());
}

TEST(VerifySplits, FailsIfALaterRepeatReusedTheFirstShuffle) {
  std::vector<Index> folds = cyclic_folds(60, 2).ids;
  for (Index row = 0; row < 60; ++row) {
    folds.push_back(2 + row / 30);
  }
  SolvedCase solved(make_table({.rows = 60, .features = 3}), {.paths = {{1, {0.1}}}, .repeats = 2},
                    folds);
  std::vector<double>& models = solved.result.fold_path;
  const Index half = std::ssize(models) / 2;
  std::copy_n(models.begin(), half, models.begin() + half);
  EXPECT_FALSE(solved.passes());
}

TEST(VerifySplits, ClosedFormLeaveOneOutHasOnlyItsFitsToAllRowsChecked) {
  SolvedCase solved(make_table({.rows = 20, .features = 3}),
                    {.paths = {{0, log_spaced(1, 0.01, 9)}}, .validation = LeaveOneOut{}});
  solved.result.splits = 20;
  solved.result.folds = cyclic_folds(20, 20).ids;
  EXPECT_TRUE(solved.passes());
  EXPECT_EQ(solved.verify().models, 5);
  solved.result.path.back() += 1e-4;
  EXPECT_FALSE(solved.passes());
}

}  // namespace
}  // namespace glmsweep::test
