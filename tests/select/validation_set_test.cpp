// Scores on a fixed validation set.
#include <gmock/gmock.h>

#include <numeric>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

class FixedValidation : public SweepTest {
 protected:
  static constexpr Index kTraining = 40;

  /// The first rows, and the rest.
  static std::pair<Table, Table> cut(const Table& all) {
    std::vector<Index> rows(all.rows());
    std::iota(rows.begin(), rows.end(), 0);
    return {all.with_rows({rows.begin(), rows.begin() + kTraining}),
            all.with_rows({rows.begin() + kTraining, rows.end()})};
  }

  static void expect_scores_of_the_path(const Dataset& training, const Dataset& held_out,
                                        Options options) {
    options.validation_set = held_out;
    const Result result = run(training, options);
    EXPECT_EQ(result.splits, 1);
    EXPECT_EQ(result.models, std::ssize(result.cv_means));
    std::vector<double> expected;
    for (Index point = 0; point < std::ssize(result.points); ++point) {
      std::ranges::copy(result.model_at(point).score(held_out, result.metric),
                        std::back_inserter(expected));
    }
    EXPECT_TRUE(all_close(result.cv_means, expected, 1e-9));
  }
};
GLMSWEEP_TEST_ON_DEVICES(FixedValidation);

TEST_P(FixedValidation, EqualsOneSplitOfAllRowsButKeepsTheTrainingRowsModel) {
  for (const Family family : kAllFamilies) {
    const Table all = make_table({.family = family,
                                  .rows = 57,
                                  .features = 2,
                                  .targets = family == Family::gaussian ? 3 : 1,
                                  .weighted = true});
    FoldIds last_rows{std::vector<Index>(all.rows(), 0)};
    std::fill_n(last_rows.ids.begin(), kTraining, -1);
    Options options{.family = family,
                    .degrees = {1, 2},
                    .lambdas = {1, 0.1},
                    .validation = last_rows,
                    .tolerance = 1e-10,
                    .other_metrics = {family == Family::gaussian ? Metric::r2 : Metric::auc}};
    const Result split = run(all, options);
    const auto [training, held_out] = cut(all);
    options.validation_set = held_out.dataset();
    options.device = device();
    const Result fixed = sweep(training.dataset(), options);
    EXPECT_TRUE(all_close(fixed.cv_means, split.cv_means, kSameModel));
    EXPECT_TRUE(
        all_close(fixed.other_scores.at(0).cv_means, split.other_scores[0].cv_means, kSameModel));
    EXPECT_EQ(fixed.chosen, split.chosen);
    EXPECT_TRUE(all_close(output_of(fixed, fixed.model.coefficients, 0),
                          output_of(split, fold_fit(split, 0, split.chosen[0]), 0), kSameModel));
  }
}

TEST_P(FixedValidation, TakesOffsetsStrataAndEitherFormOfX) {
  for (const Family family : {Family::poisson, Family::cox}) {
    const auto [training, held_out] = cut(make_table(
        {.family = family, .rows = 57, .features = 2, .signal = 0.7, .has_offset = true}));
    expect_scores_of_the_path(training.dataset(), held_out.dataset(),
                              {.family = family, .lambdas = {1, 0.1}});
  }
  // Some of these features occur only in the validation rows.
  const auto [training, held_out] = cut(make_sparse_table({.rows = 57, .features = 150}));
  const Compressed sparse_training(training);
  const Compressed sparse_held_out(held_out, true);
  const Options options{.lambdas = {1, 0.1}, .metric = Metric::correlation};
  expect_scores_of_the_path({sparse_training.view(), training.y_view()}, held_out.dataset(),
                            options);
  expect_scores_of_the_path(training.dataset(), {sparse_held_out.view(), held_out.y_view()},
                            options);
}

TEST_P(FixedValidation, ScoresTheSearchesOfShufflesAndOuterFolds) {
  const auto [training, held_out] = cut(make_table({.rows = 57, .features = 2, .signal = 4}));
  const Result result = run(training, {.lambdas = {0.1, 0.01},
                                       .verify = true,
                                       .permutations = 9,
                                       .nested = 2,
                                       .validation_set = held_out.dataset()});
  EXPECT_TRUE(result.verification.value_or(Verification{}).passed);
  EXPECT_THAT(result.permutations.value_or(Permutations{}).p_values, ::testing::ElementsAre(0.1));

  const Nested nested = result.nested.value_or(Nested{});
  std::vector<Index> inside;
  for (Index row = 0; row < kTraining; ++row) {
    if (nested.folds.at(row) != 0) inside.push_back(row);
  }
  const Result alone = run(training.with_rows(inside),
                           {.lambdas = {0.1, 0.01}, .validation_set = held_out.dataset()});
  EXPECT_NEAR(nested.chosen[0].cv_mean, alone.chosen_points[0].cv_mean, 1e-9);
}

TEST_P(FixedValidation, RowsThatDoNotSuitTheTrainingRowsAreRefused) {
  const std::pair tables = cut(make_table({.family = Family::binomial, .rows = 57, .features = 2}));
  const auto refuses = [&](const Table& held_out, const std::string& words) {
    EXPECT_THAT([&] { run(tables.first, {.validation_set = held_out.dataset()}); },
                ::testing::ThrowsMessage<InputError>(
                    ::testing::StartsWith("in the validation set, " + words)));
  };
  refuses(tables.second.with_columns({0}), "x has 1 columns");
  Table odd = tables.second;
  odd.offset = odd.y;
  refuses(odd, "there is an offset");
  odd.y[3] = 2;
  refuses(odd, "y has 2 at row 4");
  odd = tables.second;
  odd.at(1, 1) = NAN;
  refuses(odd, "x");

  const Table times = make_table({.family = Family::cox, .rows = 21, .features = 1});
  Table censored = times;
  for (Index row = 0; row < times.rows(); ++row) censored.y[2 * row + 1] = 0;
  EXPECT_THROW(run(times, {.family = Family::cox, .validation_set = censored.dataset()}),
               InputError);
}

}  // namespace
}  // namespace glmsweep::test
