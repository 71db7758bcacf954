// What all kinds of resampling share: seeds, progress, memory, warnings and errors.
#include <gmock/gmock.h>

#include "tests/support/scratch.hpp"
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using ::testing::HasSubstr;

class Resampling : public SweepTest {
 protected:
  const Table table = make_table({.rows = 30, .features = 3});
  const Options all_four{.l1_ratios = {1},
                         .lambdas = {0.3, 0.1},
                         .validation = KFold{2},
                         .permutations = 3,
                         .stability = 4,
                         .bootstrap = 5,
                         .nested = 2};

  static auto arrays(const Result& result) {
    return std::tuple(result.permutations.value().scores, result.stability.value().frequencies,
                      result.bootstrap.value().coefficients, result.nested.value().scores);
  }
};
GLMSWEEP_TEST_ON_DEVICES(Resampling);

TEST_P(Resampling, RepeatsBitForBitAndLeavesTheSearchAsItWas) {
  const Result first = run(table, all_four);
  EXPECT_EQ(arrays(run(table, all_four)), arrays(first));
  const Result plain =
      run(table, {.l1_ratios = {1}, .lambdas = {0.3, 0.1}, .validation = KFold{2}});
  EXPECT_EQ(first.cv_means, plain.cv_means);
  EXPECT_EQ(first.model.coefficients, plain.model.coefficients);
  Options other = all_four;
  other.seed = 1;
  EXPECT_NE(run(table, other).bootstrap.value().coefficients, first.bootstrap.value().coefficients);
}

TEST_P(Resampling, ProgressCountsTheReplicatesAndEndsOnce) {
  std::vector<Index> done;
  Options options = all_four;
  const Index models = 6 + 3 * 6 + 4 * 2 + 5 + 2 * 6;
  options.progress = [&](const Progress& progress) {
    EXPECT_EQ(progress.models, models);
    done.push_back(progress.models_done);
  };
  EXPECT_EQ(run(table, options).models, 6);
  EXPECT_TRUE(std::ranges::is_sorted(done));
  EXPECT_THAT(done, ::testing::IsSupersetOf({6, 24, 32, 37}));
  EXPECT_EQ(done.back(), models);
}

TEST_P(Resampling, AResumedSweepSolvesOnlyTheReplicatesThatItLacks) {
  const Scratch scratch;
  Options options = all_four;
  options.checkpoint = {scratch.path() / "saved", true, 1e6};
  options.progress = [](const Progress& progress) {
    if (progress.models_done == progress.models) throw Cancelled();
  };
  EXPECT_THROW(run(table, options), Cancelled);

  // Each kind then reports once. A replicate that was solved would report its own search too.
  Index reports = 0;
  options.progress = [&](const Progress& progress) { reports += progress.models_done > 6 ? 1 : 0; };
  const Result resumed = run(table, options);
  EXPECT_EQ(resumed.plan.resumed_models, resumed.models);
  EXPECT_EQ(reports, 4);
  EXPECT_EQ(arrays(resumed), arrays(run(table, all_four)));

  options.permutations = 6;
  const Result longer = run(table, options);
  options.checkpoint = {};
  EXPECT_TRUE(all_close(longer.permutations.value().scores,
                        run(table, options).permutations.value().scores, 1e-6));
}

TEST_P(Resampling, MemoryDoesNotGrowWithTheReplicates) {
  if (is_instrumented()) GTEST_SKIP() << "too slow";
  const Table classes = make_table({.family = Family::binomial, .rows = 200, .features = 5});
  const auto peak = [&](int count) {
    Options options = all_four;
    options.permutations = options.stability = options.bootstrap = count;
    options.memory = Index{16} << 20;
    return static_cast<double>(run(classes, options).plan.peak_memory);
  };
  EXPECT_LT(peak(2000), 1.2 * peak(500));
}

TEST_P(Resampling, ShufflesThatChangeNothingGiveAPValueOfOneAndAWarning) {
  Table constant = table;
  Options options{.lambdas = {1}, .validation = KFold{2}, .permutations = 4};
  for (Index row = 0; row < table.rows(); ++row) {
    options.groups.push_back(row / 3);
    constant.y[row] = table.y[row / 3 * 3];
    constant.weights.push_back(1 + static_cast<double>(row % 3));
  }
  const Result result = run(constant, options);
  EXPECT_EQ(result.permutations.value().p_values[0], 1);
  EXPECT_TRUE(warns(result, "y does not vary within them"));
}

TEST_P(Resampling, FoldsThatEachHaveOneClassMoveWithTheShuffles) {
  Table classes = table;
  for (Index row = 0; row < table.rows(); ++row) {
    classes.y[row] = static_cast<double>(row % 2);
    classes.at(row, 0) += 20 * classes.y[row];
  }
  const Options options{.lambdas = {0.1}, .validation = cyclic_folds(30, 6), .permutations = 4};
  EXPECT_EQ(run(classes, options).permutations.value().p_values[0], 0.2);
}

TEST_P(Resampling, ResamplesThatLoseAClassOrATermAreCounted) {
  Options options{.lambdas = {0}, .validation = NoValidation{}, .bootstrap = 10};
  EXPECT_THAT(run(table, options).warnings, ::testing::IsEmpty());
  const Table rare_level = table.with_new_column([](Index row) { return row == 4 ? 1 : 0; });
  EXPECT_TRUE(warns(run(rare_level, options), "some unpenalised term was constant"));

  Table rare_class = table;
  for (Index row = 0; row < table.rows(); ++row) rare_class.y[row] = row == 4 ? 1 : 0;
  options.lambdas = {1};
  options.groups = cyclic_folds(30, 15).ids;
  const Result result = run(rare_class, options);
  EXPECT_TRUE(warns(result, "of 10 bootstrap resamples, y lacked a class"));
  EXPECT_TRUE(warns(result, "drew from only 15 groups"));
}

TEST_P(Resampling, ResamplesWithNoOptimumAreCounted) {
  // Only row 0 keeps the classes from being separated.
  Table classes{.features = 1};
  for (Index row = 0; row < 12; ++row) {
    classes.x.push_back(static_cast<double>(row));
    classes.y.push_back(row == 0 || row > 5 ? 1 : 0);
  }
  const Result result =
      run(classes, {.lambdas = {0}, .validation = NoValidation{}, .bootstrap = 8});
  EXPECT_TRUE(result.model.converged);
  EXPECT_TRUE(
      warns(result, "of 8 bootstrap resamples, some model did not converge or had no optimum"));
}

TEST_P(Resampling, OuterFoldsKeepGivenFoldsAndTimesApart) {
  Options options{.lambdas = {1}, .validation = cyclic_folds(30, 6), .nested = 3};
  EXPECT_EQ(run(table, options).nested.value().folds, cyclic_folds(30, 3).ids);
  options.validation = TimeSeries{2};
  const std::vector<Index> in_time = run(table, options).nested.value().folds;
  EXPECT_TRUE(std::ranges::is_sorted(in_time));
  ListedSplits window{{{}, {}}};
  for (Index row = 0; row < 30; ++row) {
    if (row < 20) (row < 10 ? window.splits[0].train : window.splits[0].test).push_back(row);
    (row < 20 ? window.splits[1].train : window.splits[1].test).push_back(row);
  }
  options.validation = window;
  EXPECT_EQ(run(table, options).nested.value().folds, in_time);
  EXPECT_EQ(std::pair(in_time.front(), in_time.back()), std::pair(Index{-1}, Index{2}));
}

TEST_P(Resampling, BadOptionsAreRefusedBeforeAnyWork) {
  const std::vector<Index> one_group(30, 7);
  const ListedSplits unlike_folds{{{{0, 1}, {2}}, {{3, 4}, {5}}}};
  const std::vector<std::pair<Options, const char*>> cases = {
      {{.permutations = -1}, "permutations must be from 1"},
      {{.validation = NoValidation{}, .permutations = 9}, "they need some validation"},
      {{.stability = 10}, "ask for an l1-ratio above 0"},
      {{.stability_threshold = 0.5}, "must be above 0.5"},
      {{.bootstrap = 1}, "bootstrap must be from 2"},
      {{.confidence = 95}, "such as 0.95, not 95"},
      {{.validation = NoValidation{}, .groups = one_group, .bootstrap = 5}, "2 or more groups"},
      {{.validation = NoValidation{}, .groups = {1, 2}, .bootstrap = 5}, "2 group ids for 30 rows"},
      {{.validation = KFold{25}, .nested = 2}, "in nested validation, there are more folds (25)"},
      {{.validation = cyclic_folds(30, 3), .nested = 4}, "only 3 of those"},
      {{.validation = cyclic_folds(30, 2), .nested = 2}, "must each leave two"},
      {{.validation = unlike_folds, .nested = 2}, "must be the folds of one cross-validation"}};
  for (auto [options, message] : cases) {
    options.progress = [](const Progress&) { ADD_FAILURE() << "it began to solve"; };
    const auto call = [&, own = options] { run(table, own); };
    EXPECT_THAT(call, ::testing::ThrowsMessage<InputError>(HasSubstr(message)));
  }
}

}  // namespace
}  // namespace glmsweep::test
