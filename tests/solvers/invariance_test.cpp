// Changes to the input that must not change a model.
#include <cmath>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Invariance = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Invariance);

/// Two of each family, or if `few` one.
std::vector<Recipe> random_recipes(bool few) {
  std::vector<Recipe> recipes;
  for (std::uint64_t seed = few ? 4 : 1; seed <= 6; ++seed) {
    Random random(100 + seed);
    recipes.push_back({.family = kAllFamilies[seed % 3],
                       .rows = random.integer(60, 300),
                       .features = random.integer(2, 21),
                       .weighted = random.coin(),
                       .seed = seed});
  }
  return recipes;
}

/// Ridge beside the lasso or an elastic net, with penalty factors for half of the seeds.
Options random_grid(const Recipe& recipe) {
  Random random(200 + recipe.seed);
  Options options = tight_options(recipe.family, recipe.rows);
  for (const double l1_ratio : {0.0, recipe.seed % 2 == 0 ? random.uniform(0.1, 0.9) : 1}) {
    options.paths.push_back({l1_ratio, log_spaced(random.uniform(0.1, 2), 0.02, 3)});
  }
  for (Index feature = 0; recipe.seed > 3 && feature < recipe.features; ++feature) {
    options.penalty_factors.push_back(feature == 0 ? 0 : random.uniform(0.5, 2));
  }
  return options;
}

::testing::Message describe(const Recipe& recipe) {
  return ::testing::Message() << family_name(recipe.family) << ", seed " << recipe.seed;
}

void expect_same_split(const Result& found, const Result& expected, Index split) {
  for (Index point = 0; point < std::ssize(expected.points); ++point) {
    EXPECT_TRUE(
        all_close(fold_fit(found, split, point), fold_fit(expected, split, point), kSameModel));
  }
}

TEST_P(Invariance, AModelIsTheSameInABatchAsAlone) {
  for (const Recipe& recipe : random_recipes(is_instrumented())) {
    SCOPED_TRACE(describe(recipe));
    const Table table = make_table(recipe);
    Options options = tight_options(recipe.family, table.rows());
    options.paths = {{0, log_spaced(10, 0.02, 19)},
                     {recipe.seed % 2 == 0 ? 0.5 : 1, log_spaced(0.3, 0.02, 6)}};
    const Result batch = run(table, options);
    for (const Index point : {0, 7, 18, 21, 24}) {
      options.paths = {{batch.points[point].l1_ratio, {batch.points[point].lambda}}};
      const Result alone = run(table, options);
      EXPECT_TRUE(all_close(full_fit(alone, 0), full_fit(batch, point), kSameModel));
      EXPECT_TRUE(all_close(fold_fit(alone, 2, 0), fold_fit(batch, 2, point), kSameModel));
      EXPECT_NEAR(alone.points[0].cv_mean, batch.points[point].cv_mean, kSameModel);
    }
  }
}

TEST_P(Invariance, ADegreeEqualsItsExpandedColumns) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .features = 2});
    Table expanded = table;
    for (const Term& term : {Term{0, 0}, Term{0, 1}, Term{1, 1}}) {
      expanded = expanded.with_new_column(
          [&](Index row) { return table.at(row, term[0]) * table.at(row, term[1]); });
    }
    Options options = tight_penalties(family, table.rows());
    const Result expected = run(expanded, options);
    options.degrees = {2};
    EXPECT_TRUE(same_sweep(run(table, options), expected, kSameModel));
  }
}

TEST_P(Invariance, RowOrderDoesNotMatter) {
  for (const Recipe& recipe : random_recipes(is_instrumented())) {
    SCOPED_TRACE(describe(recipe));
    const Table table = make_table(recipe);
    Options options = random_grid(recipe);
    const Result expected = run(table, options);

    const std::vector<Index> order = Random(recipe.seed).permutation(table.rows());
    FoldIds folds;
    for (const Index row : order) {
      folds.ids.push_back(expected.folds[row]);
    }
    options.validation = folds;
    EXPECT_TRUE(same_sweep(run(table.with_rows(order), options), expected, kSameModel));
  }
}

TEST_P(Invariance, ShiftsAndScalesOfFeaturesDoNotMatter) {
  for (const Recipe& recipe : random_recipes(is_instrumented())) {
    SCOPED_TRACE(describe(recipe));
    const Table table = make_table(recipe);
    Table moved = table;
    Random random(recipe.seed);
    for (Index column = 0; column < table.features; ++column) {
      const double shift = random.uniform(-1000, 1000);
      const double size = std::pow(10.0, random.uniform(-8, 8));
      const double scale = random.coin() ? size : -size;
      for (Index row = 0; row < table.rows(); ++row) {
        moved.at(row, column) = (table.at(row, column) + shift) * scale;
      }
    }
    const Options options = random_grid(recipe);
    const Result expected = run(table, options);
    const Result found = run_audited(moved, options);
    EXPECT_TRUE(
        all_close(curve(found, &Point::cv_mean), curve(expected, &Point::cv_mean), kSameModel));
    EXPECT_TRUE(all_close(found.model.predict(moved.x_view()),
                          expected.model.predict(table.x_view()), kSameModel));
  }
}

TEST_P(Invariance, RidgeFollowsAShiftAndScaleOfTheTarget) {
  const Table table = make_table({});
  const Options options = tight_options(Family::gaussian, table.rows());
  const std::vector<double> expected = run(table, options).model.predict(table.x_view());
  for (const double scale : {1e-12, -1e12}) {
    Table moved = table;
    for (double& y : moved.y) {
      y = (y + 1e4) * scale;
    }
    std::vector<double> found = run_audited(moved, options).model.predict(table.x_view());
    for (double& y : found) {
      y = y / scale - 1e4;
    }
    EXPECT_TRUE(all_close(found, expected, 1e-10));
  }
}

TEST_P(Invariance, HeldOutRowsDoNotReachTheirModel) {
  for (const Recipe& recipe : random_recipes(is_instrumented())) {
    SCOPED_TRACE(describe(recipe));
    const Table table = make_table(recipe);
    const Options options = random_grid(recipe);
    const Result expected = run(table, options);

    Table changed = table;
    Random random(recipe.seed);
    for (Index row = 1; row < table.rows(); row += 3) {
      changed.y[row] = (recipe.family == Family::multinomial ? 2 : 1) - table.y[row];
      for (Index column = 0; column < table.features; ++column) {
        changed.at(row, column) = 5 + 10 * random.normal();
      }
    }
    expect_same_split(run_audited(changed, options), expected, 1);
  }
}

TEST_P(Invariance, AHeldOutOutlierDoesNotReachItsModel) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .features = 7});
    Options options = tight_options(family, table.rows());
    options.paths = {{0, options.lambdas}, {1, {0.02}}};
    const Result expected = run(table, options);
    // The first row matters too: it is a tempting origin for shifted sums.
    for (const Index row : {0, 100}) {
      SCOPED_TRACE(::testing::Message() << family_name(family) << ", outlier in row " << row);
      Table changed = table;
      changed.at(row, 2) = 1e9;
      if (family == Family::gaussian) {
        changed.y[row] = -1e9;
      }
      expect_same_split(run_audited(changed, options), expected, expected.folds[row]);
    }
  }
}

TEST_P(Invariance, TwoFitsGiveTheSameBitsAndLeaveTheArraysAlone) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .weighted = true});
    const Table original = make_table({.family = family, .weighted = true});
    const Options options{
        .family = family, .l1_ratios = penalties(), .n_lambdas = 4, .validation = KFold{2}};
    const Dataset data = table.dataset();
    const Result first = run(data, options);
    for (const Result& again : {run(data, options), run(table, options)}) {
      EXPECT_TRUE(same_sweep(again, first, 0));
      EXPECT_EQ(curve(again, &Point::kkt), curve(first, &Point::kkt));
    }
    EXPECT_EQ(table.x, original.x);
    EXPECT_EQ(table.y, original.y);
    EXPECT_EQ(table.weights, original.weights);
  }
}

TEST_P(Invariance, ADatasetRemembersNothingOfAnEarlierSweep) {
  const Table table = make_table({.family = Family::binomial, .features = 4});
  const Dataset data = table.dataset();
  run(data, {.family = Family::gaussian,
             .intercept = false,
             .degrees = {2},
             .lambdas = {1},
             .validation = KFold{5}});
  const Options options = tight_options(Family::binomial, table.rows());
  EXPECT_TRUE(same_sweep(run(data, options), run(table, options), 0));
}

TEST_P(Invariance, ThreadCountDoesNotMatter) {
  for (const Family family : kAllFamilies) {
    const Table table =
        make_table({.family = family, .rows = is_instrumented() ? 1203 : 5003, .features = 5});
    Options options = tight_options(family, table.rows());
    options.paths = {{0, {0.2, 0.02}}, {1, {0.02}}};
    options.threads = 1;
    const Result serial = run_audited(table, options);
    options.threads = 3;
    EXPECT_TRUE(same_sweep(run(table, options), serial, kSameModel));
  }
}

}  // namespace
}  // namespace glmsweep::test
