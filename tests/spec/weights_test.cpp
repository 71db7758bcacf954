// A weight counts copies of its row, and only ratios matter.
#include <cmath>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Weights = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Weights);

TEST_P(Weights, IntegerWeightsEqualCopiesAndZeroEqualsRemoval) {
  for (const Family family : kAllFamilies) {
    Table table = make_table({.family = family, .rows = 151, .features = 5});
    Random random(2);
    std::vector<Index> copies;
    FoldIds copy_folds;
    for (Index row = 0; row < table.rows(); ++row) {
      const Index weight = random.integer(0, 3);
      table.weights.push_back(static_cast<double>(weight));
      copies.insert(copies.end(), weight, row);
      copy_folds.ids.insert(copy_folds.ids.end(), weight, row % 3);
    }
    Table copied = table.with_rows(copies);
    copied.weights.clear();

    Options options = tight_penalties(family, table.rows());
    options.lambdas.clear();
    options.n_lambdas = 4;
    const Result weighted = run_audited(table, options);
    options.validation = copy_folds;
    const Result expected = run(copied, options);
    EXPECT_TRUE(same_sweep(weighted, expected, kSameModel));
    EXPECT_TRUE(all_close(curve(weighted, &Point::cv_se), curve(expected, &Point::cv_se), 1e-6));
    EXPECT_NEAR(weighted.points.back().lambda / expected.points.back().lambda, 1, 1e-9);
  }
}

TEST_P(Weights, CopiesOfWideRowsGetTheSameAutomaticGrid) {
  const Table table = make_table({.rows = 6, .features = 8});
  const Options options{.l1_ratios = {1}, .n_lambdas = 3, .validation = NoValidation{}};
  const Table doubled = table.with_rows({0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 5});
  EXPECT_TRUE(all_close(curve(run(doubled, options), &Point::lambda),
                        curve(run(table, options), &Point::lambda), 1e-9));
}

TEST_P(Weights, ARowOfZeroWeightLeavesNoTrace) {
  for (const Family family : kAllFamilies) {
    const Table table =
        make_table({.family = family, .features = 3, .weighted = true}).with_new_column([](Index) {
          return 2.0;
        });
    // The extra row would add a class, make the last column vary, and swamp every sum.
    Table extended = table;
    extended.x.insert(extended.x.begin(), table.features, 1e30);
    extended.y.insert(extended.y.begin(), 1e30);
    extended.weights.insert(extended.weights.begin(), 0);
    Options options{.l1_ratios = penalties(),
                    .n_lambdas = 3,
                    .validation = KFold{3},
                    .tolerance = 1e-10,
                    .verify = true};
    if (family == Family::multinomial) {
      options.family = family;  // The others are inferred.
    }
    const Result found = run_audited(extended, options);
    EXPECT_EQ(found.model.family, family);
    EXPECT_TRUE(same_sweep(found, run(table, options), kSameModel));
  }
}

TEST_P(Weights, OnlyRatiosMatter) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .features = 5, .weighted = true});
    const Options options{.family = family,
                          .l1_ratios = penalties(),
                          .n_lambdas = 3,
                          .validation = KFold{3},
                          .tolerance = 1e-10};
    const Result expected = run(table, options);
    for (const double factor : {1e11, 1e-11, 1e200}) {
      Table scaled = table;
      for (double& weight : scaled.weights) {
        weight *= factor;
      }
      EXPECT_TRUE(same_sweep(run_audited(scaled, options), expected, kSameModel)) << factor;
    }
  }
}

TEST_P(Weights, WeightsOverManyOrdersOfMagnitude) {
  for (const Family family : kAllFamilies) {
    Table table = make_table({.family = family, .features = 5, .weighted = true});
    Random random(4);
    for (double& weight : table.weights) {
      weight = std::pow(10.0, random.uniform(0, 11));
    }
    run_audited(table, {.family = family,
                        .l1_ratios = penalties(),
                        .n_lambdas = 6,
                        .validation = KFold{4},
                        .verify = true});
  }
}

}  // namespace
}  // namespace glmsweep::test
