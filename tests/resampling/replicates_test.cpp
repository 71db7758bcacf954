// Each replicate equals a separate sweep of the same rows.
#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "glmsweep/glmsweep.hpp"
#include "host/resampling/draws.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/device_test.hpp"
#include "tests/support/results.hpp"

namespace glmsweep::test {
namespace {

constexpr double kSameReplicate = 1e-6;

/// A sweep's own plan, from which the test draws the rows that the sweep drew.
struct Drawing {
  Drawing(const Table& table, Options given)
      : options(std::move(given)),
        target(detail::Outcomes::of(table.dataset()), options, warnings),
        grid(detail::plan_grid(options, table.features)),
        validation(options, target, grid) {}

  Options options;
  std::vector<std::string> warnings;
  detail::Target target;
  std::vector<detail::GridPath> grid;
  detail::ValidationPlan validation;
};

std::vector<Index> repeat_rows(const std::vector<double>& counts) {
  std::vector<Index> rows;
  for (Index row = 0; row < std::ssize(counts); ++row)
    rows.insert(rows.end(), static_cast<size_t>(counts[row]), row);
  return rows;
}

std::vector<double> slice(const std::vector<double>& all, Index number, Index size) {
  return {all.begin() + number * size, all.begin() + (number + 1) * size};
}

class Replicate : public DeviceTest {
 protected:
  struct Job {
    const char* name;
    Recipe recipe;
    Options options;
    bool is_sparse = false;

    Table table() const { return is_sparse ? make_sparse_table(recipe) : make_table(recipe); }
  };

  /// Between them they take every family and every method. Each has an L1 path unless it says not.
  static std::vector<Job> jobs() {
    const Options both{.l1_ratios = {0, 1}};
    std::vector<Job> all = {
        {"Gram matrices", {.rows = 41, .features = 3, .targets = 2, .has_offset = true}, both},
        {"classes", {.family = Family::binomial, .rows = 41, .features = 3}, both}};
    if (!is_instrumented() || device() != "cpu") {
      const Options net{.l1_ratios = {0.9}};
      const Recipe counts{.family = Family::poisson,
                          .rows = 80,
                          .features = 4,
                          .weighted = true,
                          .has_offset = true};
      all.insert(
          all.end(),
          {{"weights",
            {.rows = 60, .features = 4, .weighted = true},
            {.l1_ratios = {0, 1}, .degrees = {1, 2}}},
           {"offsets",
            {.rows = 60, .features = 3, .has_offset = true},
            {.l1_ratios = {0, 1}, .metric = Metric::mae}},
           {"no penalty", {.rows = 60, .features = 4}, {.lambdas = {0}, .metric = Metric::r2}},
           {"many terms", {.rows = 200, .features = 70}, {.lambdas = {0.1}}},
           {"the dual form", {.rows = 24, .features = 260, .targets = 2}, {}},
           {"working sets", {.rows = 40, .features = 300}, net},
           {"wide classes",
            {.family = Family::binomial, .rows = 40, .features = 400},
            {.l1_ratios = {0, 0.9}}},
           {"sparse", {.rows = 120, .features = 40}, {.l1_ratios = {0, 0.9}}, true},
           {"sparse classes",
            {.family = Family::binomial, .rows = 120, .features = 300},
            net,
            true},
           {"balanced classes",
            {.family = Family::binomial, .rows = 80, .features = 4},
            {.l1_ratios = {0, 1},
             .metric = Metric::auc,
             .class_weights = ClassWeights{.balanced = true}}},
           {"softmax", {.family = Family::multinomial, .rows = 90, .features = 4}, both},
           {"class blocks",
            {.family = Family::multinomial, .rows = 120, .features = 90, .weighted = true},
            {}},
           {"counts", counts, {.l1_ratios = {0, 1}, .metric = Metric::mae}},
           {"two costs", {.family = Family::gamma, .rows = 80, .features = 4, .targets = 2}, both},
           {"Tweedie in groups",
            {.family = Family::tweedie, .rows = 80, .features = 4},
            {.l1_ratios = {1}, .feature_groups = {0, 0, 1, 1}}},
           {"bounds",
            {.family = Family::negative_binomial, .rows = 80, .features = 4},
            {.l1_ratios = {0, 1}, .lower = {0}}},
           {"survival",
            {.family = Family::cox, .rows = 80, .features = 4, .has_offset = true},
            both},
           {"no intercept",
            {.family = Family::binomial, .rows = 60, .features = 3},
            {.intercept = false, .l1_ratios = {0, 1}}}});
    }
    // The emulated GPU is slow, so it takes just one job for each further kind of kernel.
    const std::set<std::string> emulated = {"Gram matrices", "classes", "sparse",
                                            "softmax",       "counts",  "survival"};
    if (is_instrumented())
      std::erase_if(all, [&](const Job& job) { return !emulated.contains(job.name); });
    for (Job& job : all) {
      job.options.family = job.recipe.family;
      job.options.family_parameters = {.theta = 2, .ties = Ties::breslow};
      if (job.options.lambdas.empty()) job.options.lambdas = {0.2, 0.06};
      job.options.validation = KFold{2};
      job.options.tolerance = 1e-10;
    }
    return all;
  }

  static Result on_device(const Job& job, const Table& table, Options options) {
    options.device = device();
    options.threads = 2;
    if (!job.is_sparse) return sweep(table.dataset(), options);
    return sweep({Compressed(table).view(), table.y_view()}, options);
  }

  static Result separately(const Table& table, Options options) {
    options.device = "cpu";
    options.permutations = options.stability = options.bootstrap = options.nested = 0;
    options.keep_path = true;
    return sweep(table.dataset(), options);
  }
};
GLMSWEEP_TEST_ON_DEVICES(Replicate);

TEST_P(Replicate, AShuffleEqualsASweepOfItsOutcomes) {
  for (const Job& job : jobs()) {
    SCOPED_TRACE(job.name);
    const Table table = job.table();
    Options options = job.options;
    options.permutations = 4;
    const Result result = on_device(job, table, options);
    const Drawing drawing(table, options);
    const detail::Shuffler shuffler(options, drawing.target, drawing.validation);
    options.validation = FoldIds{drawing.validation.partition(0)->folds(table.rows())};
    const Index targets = drawing.target.targets();
    const bool is_larger_better = options.metric == Metric::auc || options.metric == Metric::r2;
    std::vector<double> expected;
    for (Index shuffle = 0; shuffle < options.permutations; ++shuffle) {
      Table shuffled = table.with_rows(shuffler.sources(shuffle));
      shuffled.x = table.x;
      EXPECT_EQ(shuffled.strata, table.strata);
      const Result alone = separately(shuffled, options);
      for (Index t = 0; t < targets; ++t) expected.push_back(alone.chosen_points[t].cv_mean);
    }
    EXPECT_TRUE(all_close(result.permutations.value().scores, expected, kSameReplicate));
    double as_good = 1;
    for (Index shuffle = 0; shuffle < options.permutations; ++shuffle) {
      const double gain = expected[shuffle * targets] - result.chosen_points[0].cv_mean;
      as_good += (is_larger_better ? gain : -gain) >= 0 ? 1 : 0;
    }
    EXPECT_EQ(result.permutations.value().p_values[0], as_good / 5);
  }
}

TEST_P(Replicate, StratifiedFoldsKeepTheirClassesInEveryRepeat) {
  const Job job{"", {.family = Family::binomial, .rows = 30, .features = 2}, {}};
  const Table table = job.table();
  for (const int repeats : {1, 2}) {
    Options options{.lambdas = {0.1},
                    .validation = KFold{3},
                    .repeats = repeats,
                    .tolerance = 1e-10,
                    .permutations = 2};
    const Result result = on_device(job, table, options);
    const Drawing drawing(table, options);
    const detail::Shuffler shuffler(options, drawing.target, drawing.validation);
    EXPECT_EQ(shuffler.moves_folds(), repeats > 1);
    const std::vector<Index> sources = shuffler.sources(1);
    Table shuffled = table.with_rows(sources);
    shuffled.x = table.x;
    double score = 0;
    for (Index repeat = 0; repeat < repeats; ++repeat) {
      const std::vector<Index> folds = drawing.validation.partition(repeat)->folds(table.rows());
      FoldIds moved;
      for (const Index source : sources) moved.ids.push_back(folds[source]);
      EXPECT_EQ(moved.ids == folds, repeats == 1);
      score += separately(shuffled, {.lambdas = {0.1}, .validation = moved, .tolerance = 1e-10})
                   .cv_means[0];
    }
    EXPECT_NEAR(result.permutations.value().scores[1], score / repeats, kSameReplicate);
  }
}

TEST_P(Replicate, AHalfSampleSelectsWhatASweepOfItsRowsDoes) {
  for (const Job& job : jobs()) {
    if (job.options.l1_ratios.back() == 0) continue;
    SCOPED_TRACE(job.name);
    const Table table = job.table();
    Options options = job.options;
    options.validation = NoValidation{};
    options.stability = 4;
    const Result result = on_device(job, table, options);
    const Stability& found = result.stability.value();
    const Drawing drawing(table, options);
    const Index terms = std::ssize(result.model.terms);
    const Index points = std::ssize(result.points);
    std::vector<double> frequencies(points * terms);
    std::vector<double> selected(points);
    std::vector<double> of_pair(table.rows());
    for (Index half = 0; half < options.stability; ++half) {
      const std::vector<double> counts = detail::draw_half_sample(options, drawing.target, half);
      std::ranges::transform(of_pair, counts, of_pair.begin(), std::plus{});
      const Result alone = separately(table.with_rows(repeat_rows(counts)), options);
      std::set<Index> so_far;
      for (Index p = 0; p < points; ++p) {
        if (p > 0 && result.points[p].path != result.points[p - 1].path) so_far.clear();
        const std::vector<double> model = full_fit(alone, p);
        std::set<Index> here;
        for (Index k = 0; k < std::ssize(model); ++k) {
          if (k % (1 + terms) > 0 && model[k] != 0) here.insert(k % (1 + terms) - 1);
        }
        for (const Index j : here) frequencies[p * terms + j] += 0.25;
        so_far.insert(here.begin(), here.end());
        selected[p] += 0.25 * static_cast<double>(so_far.size());
      }
    }
    EXPECT_THAT(of_pair, ::testing::Each(2));
    for (Index p = 0; p < points; ++p) {
      if (result.points[p].l1_ratio == 0) {
        EXPECT_THAT(slice(found.frequencies, p, terms), ::testing::Each(::testing::IsNan()));
        continue;
      }
      EXPECT_EQ(slice(found.frequencies, p, terms), slice(frequencies, p, terms)) << "point " << p;
      EXPECT_EQ(found.selected[p], selected[p]);
    }
  }
}

TEST_P(Replicate, AResampleEqualsASweepOfItsRepeatedRows) {
  for (const Job& job : jobs()) {
    SCOPED_TRACE(job.name);
    const Table table = job.table();
    Options options = job.options;
    options.bootstrap = 3;
    const Result result = on_device(job, table, options);
    const Drawing drawing(table, options);
    const detail::Bootstrapper bootstrapper(options, drawing.target);
    options.validation = NoValidation{};
    std::vector<double> expected;
    for (Index resample = 0; resample < options.bootstrap; ++resample) {
      const std::vector<Index> rows = repeat_rows(bootstrapper.counts(resample));
      EXPECT_EQ(std::ssize(rows), table.rows());
      const Result alone = separately(table.with_rows(rows), options);
      for (Index output = 0; output < result.model.outputs(); ++output) {
        const Index point = result.chosen[result.chosen.size() > 1 ? output : 0];
        std::ranges::copy(output_of(alone, full_fit(alone, point), output),
                          std::back_inserter(expected));
      }
    }
    EXPECT_TRUE(all_close(result.bootstrap.value().coefficients, expected, kSameReplicate));
  }
}

TEST_P(Replicate, AnOuterFoldEqualsASweepOfTheOtherRows) {
  for (const Job& job : jobs()) {
    SCOPED_TRACE(job.name);
    const Table table = job.table();
    Options options = job.options;
    options.nested = 2;
    if (options.lambdas.size() > 1) options.lambdas = {};
    options.n_lambdas = 3;
    options.lambda_min_ratio = 0.1;
    const Nested found = on_device(job, table, options).nested.value();
    std::vector<double> lambdas;
    std::vector<double> scores;
    for (Index fold = 0; fold < options.nested; ++fold) {
      ListedSplit split;
      for (Index row = 0; row < table.rows(); ++row)
        (found.folds[row] == fold ? split.test : split.train).push_back(row);
      const Table inside = table.with_rows(split.train);
      const Result alone = separately(inside, options);
      for (const Point& point : alone.chosen_points) lambdas.push_back(point.lambda);
      std::vector<double> own =
          alone.model.score(table.with_rows(split.test).dataset(), alone.metric);
      // Cox's held-out deviance is what the rows add to that of the training rows.
      if (options.family == Family::cox) {
        const auto total = [&](const Table& rows) {
          return alone.model.score(rows.dataset(), alone.metric)[0] *
                 static_cast<double>(rows.rows());
        };
        own[0] = (total(table) - total(inside)) / static_cast<double>(split.test.size());
      }
      scores.insert(scores.end(), own.begin(), own.end());
    }
    std::vector<double> chosen;
    for (const Point& point : found.chosen) chosen.push_back(point.lambda);
    EXPECT_TRUE(all_close(chosen, lambdas, kSameReplicate));
    EXPECT_TRUE(all_close(found.target_scores, scores, kSameReplicate));
    EXPECT_NEAR(found.mean,
                std::reduce(scores.begin(), scores.end()) / static_cast<double>(scores.size()),
                kSameReplicate * std::abs(found.mean));
  }
}

TEST_P(Replicate, GroupsAreShuffledWithinAndDrawnWhole) {
  const Table table = make_table({.rows = 23, .features = 2});
  Options options{.validation = NoValidation{}, .bootstrap = 2};
  for (Index row = 0; row < table.rows(); ++row) options.groups.push_back(row * row % 7);
  const Drawing drawing(table, options);
  const std::vector<Index> sources =
      detail::Shuffler(options, drawing.target, drawing.validation).sources(0);
  EXPECT_FALSE(std::ranges::is_sorted(sources));
  const std::vector<double> half = detail::draw_half_sample(options, drawing.target, 0);
  const std::vector<double> counts = detail::Bootstrapper(options, drawing.target).counts(0);
  for (Index row = 0; row < table.rows(); ++row) {
    EXPECT_EQ(options.groups[sources[row]], options.groups[row]);
    EXPECT_EQ(half[sources[row]], half[row]);
    EXPECT_EQ(counts[sources[row]], counts[row]);
  }
}

TEST_P(Replicate, AListedSplitCountsARowAsOftenAsItListsIt) {
  for (const Job& job : jobs()) {
    // A split takes the balanced class weights of all rows.
    if (job.options.class_weights.balanced) continue;
    SCOPED_TRACE(job.name);
    const Table table = job.table();
    Random random(5);
    ListedSplit split;
    for (Index k = 0; k < table.rows(); ++k)
      split.train.push_back(random.integer(0, table.rows() - 1));
    for (Index k = 0; k < table.rows() / 2; ++k)
      split.test.push_back(random.integer(0, table.rows() - 1));
    Options options = job.options;
    if (options.family == Family::cox) options.metric = Metric::cindex;
    options.validation = ListedSplits{{split}};
    options.verify = options.keep_path = options.keep_folds = true;
    const Result found = on_device(job, table, options);
    EXPECT_TRUE(found.verification.value().passed);

    options.validation = NoValidation{};
    options.verify = false;
    const Result of_all = separately(table, options);
    EXPECT_TRUE(all_close(found.path, of_all.path, kSameReplicate));
    EXPECT_TRUE(all_close(curve(found, &Point::train_mean), curve(of_all, &Point::train_mean),
                          kSameReplicate));
    const Result of_split = separately(table.with_rows(split.train), options);
    EXPECT_TRUE(all_close(found.fold_path, of_split.path, kSameReplicate));
    EXPECT_TRUE(all_close(
        slice(found.cv_means, std::ssize(found.points) - 1, std::ssize(found.chosen)),
        of_split.model.score(table.with_rows(split.test).dataset(), found.metric), kSameReplicate));
  }
}

}  // namespace
}  // namespace glmsweep::test
