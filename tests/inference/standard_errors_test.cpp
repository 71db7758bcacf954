// What standard errors do not depend on, how often their intervals cover, and what is refused.
#include "tests/inference/tables.hpp"
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

class WaldTables : public SweepTest {
 protected:
  /// One for each kind of likelihood.
  static constexpr std::array kKinds = {Family::gaussian, Family::gamma, Family::multinomial,
                                        Family::cox};

  static void expect_refusal(const Table& table, const Options& options, const char* words) {
    EXPECT_THAT([&] { run(table, options); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(words)));
  }
};
GLMSWEEP_TEST_ON_DEVICES(WaldTables);

TEST_P(WaldTables, ALooseSweepIsPolishedAndTheModelAgreesWithTheTable) {
  for (const Family family : kKinds) {
    SCOPED_TRACE(family_name(family));
    const Table table = make_table({.family = family, .rows = 70, .features = 3, .weighted = true});
    Options options = unpenalised(family);
    const Result expected = run(table, options);
    options.precision = Precision::float32;
    options.tolerance = 1e-2;
    const Result found = run_verified(table.dataset(), options);
    expect_same_table(found, expected);
    EXPECT_TRUE(all_close(found.model.coefficients, expected.model.coefficients, 1e-9));
    EXPECT_TRUE(found.model.converged);
    EXPECT_LT(found.model.kkt, 1e-10);
    for (const InferenceRow& row : found.inference->rows) {
      const double* first = &found.model.coefficients[1 + row.term];
      EXPECT_EQ(row.coefficient, first[4 * row.output] - (row.output > 0 ? first[0] : 0));
    }
  }
}

TEST_P(WaldTables, ASweepThatRanOutOfIterationsIsFinished) {
  const Table table = make_table({.family = Family::poisson, .rows = 70, .features = 3});
  Options options = unpenalised(Family::poisson);
  const Result expected = run(table, options);
  options.max_iterations = 1;
  const Result found = run(table, options);
  EXPECT_FALSE(found.points[0].converged);
  EXPECT_TRUE(found.model.converged);
  expect_same_table(found, expected);
}

TEST_P(WaldTables, SparseRowsGiveTheDenseTable) {
  for (const Family family : kKinds) {
    // Each row sets at most one of six features. The rest of them are empty.
    Table table = make_table({.family = family, .rows = 150, .features = 16, .signal = 0.5});
    for (Index row = 0; row < table.rows(); ++row) {
      for (Index j = 0; j < table.features; ++j) table.at(row, j) *= j == row % 6 * 2 + 1 ? 1 : 0;
    }
    const Compressed x(table);
    for (const StandardErrors kind : kErrorKinds) {
      SCOPED_TRACE(family_name(family));
      if (is_instrumented() && kind == StandardErrors::classical) continue;
      const Result sparse =
          run({x.view(), table.y_view(), {}, table.extras()}, unpenalised(family, kind));
      ASSERT_TRUE(sparse.plan.is_sparse);
      expect_same_table(sparse, run(table, unpenalised(family, kind)));
      const std::vector<double> errors = column_of(sparse, &InferenceRow::se);
      EXPECT_TRUE(std::isnan(errors.back()));
      EXPECT_GT(errors[errors.size() - 5], 0);
    }
  }
}

TEST_P(WaldTables, EachTargetHasTheTableOfItsOwnDegree) {
  Table table = make_table({.rows = 80, .features = 1, .targets = 3, .weighted = true});
  for (Index row = 0; row < table.rows(); ++row)
    table.y[3 * row + 1] += 3 * std::pow(table.at(row, 0), 2);
  for (const StandardErrors kind : kErrorKinds) {
    Options options = unpenalised(Family::gaussian, kind);
    options.degrees = {1, 2};
    options.validation = KFold{3};
    options.selection = Selection::one_se;
    const Result all = run(table, options);
    ASSERT_EQ(all.chosen, (std::vector<Index>{0, 1, 0}));
    EXPECT_EQ(all.inference->residual_df, 77);

    std::vector<double> expected;
    for (Index target = 0; target < table.targets; ++target) {
      Table own = table.with_target(target);
      if (target == 1) own = own.with_new_column([&](Index i) { return std::pow(table.x[i], 2); });
      const Result alone = run(own, unpenalised(Family::gaussian, kind));
      std::ranges::copy(column_of(alone, &InferenceRow::low), std::back_inserter(expected));
      EXPECT_NEAR(all.inference->bic[target], alone.inference->bic[0], 1e-9);
    }
    EXPECT_TRUE(each_close(column_of(all, &InferenceRow::low), expected, 1e-9));
    EXPECT_EQ(all.inference->rows.back().output, 2);
  }
}

TEST_P(WaldTables, RowsOfWeightZeroDoNotCount) {
  Table table = make_table({.family = Family::gamma, .rows = 50, .features = 2, .weighted = true});
  std::vector<Index> kept;
  for (Index row = 0; row < table.rows(); ++row) {
    if (row % 7 == 0) table.weights[row] = 0;
    if (row % 7 != 0) kept.push_back(row);
  }
  const Options options = unpenalised(Family::gamma);
  expect_same_table(run(table, options), run(table.with_rows(kept), options));
}

TEST_P(WaldTables, RobustErrorsTakeClassWeightsAsRowWeights) {
  Table table = make_table({.family = Family::binomial, .rows = 60, .features = 2});
  const Options plain = unpenalised(Family::binomial, StandardErrors::robust);
  Options options = plain;
  options.class_weights.of_labels = {{1, 3}};
  const Result found = run(table, options);
  for (const double label : table.y) table.weights.push_back(1 + 2 * label);
  EXPECT_TRUE(each_close(column_of(found, &InferenceRow::se),
                         column_of(run(table, plain), &InferenceRow::se), 1e-8));
}

TEST_P(WaldTables, IntervalsCoverAtTheirRate) {
  if (is_instrumented()) GTEST_SKIP() << "it takes hundreds of fits";
  // Every target has the same true model. With 500 of them, a rate of 0.9 varies by 0.013.
  constexpr Index kTargets = 500;
  const auto coverage = [&](Index rows, const Options& given, const auto& draw_noise) {
    Random random(3);
    Table table{.features = 1, .targets = kTargets};
    for (Index row = 0; row < rows; ++row) {
      table.x.push_back(random.normal());
      for (Index t = 0; t < kTargets; ++t)
        table.y.push_back(draw_noise(0.5 * table.x[row], table.x[row], random));
    }
    Options options = given;
    options.confidence = 0.9;
    options.threads = 1;
    const Result result = run(table, options);
    const auto covers = [](const InferenceRow& row) {
      return row.term == 0 && row.low < 0.5 && 0.5 < row.high;
    };
    return static_cast<double>(std::ranges::count_if(result.inference->rows, covers)) / kTargets;
  };
  const auto even = [](double z, double, Random& random) { return z + random.normal(); };
  const auto uneven = [](double z, double x, Random& random) { return z + x * random.normal(); };
  const auto costs = [](double z, double, Random& random) {
    return -std::exp(z) * std::log(random.uniform() * random.uniform());
  };
  // On 6 rows, the normal distribution in place of Student's would cover 0.82.
  EXPECT_NEAR(coverage(6, unpenalised(Family::gaussian), even), 0.9, 0.04);
  EXPECT_NEAR(coverage(150, unpenalised(Family::gamma), costs), 0.9, 0.04);
  EXPECT_NEAR(coverage(400, unpenalised(Family::gaussian, StandardErrors::robust), uneven), 0.9,
              0.04);
  EXPECT_LT(coverage(400, unpenalised(Family::gaussian), uneven), 0.8);
}

TEST_P(WaldTables, GroupsAreIgnoredByClassicalErrorsAndShouldBeMany) {
  const Table table = make_table({.rows = 60, .features = 2});
  const Options classical = unpenalised(Family::gaussian);
  const Result ignored = run(table, with_groups(classical, 60, 5));
  EXPECT_TRUE(warns(ignored, "ignore the groups"));
  expect_same_table(ignored, run(table, classical));

  const Options robust = unpenalised(Family::gaussian, StandardErrors::robust);
  EXPECT_TRUE(warns(run(table, with_groups(robust, 60, 5)), "only 5 groups"));
  const Result singletons = run(table, with_groups(robust, 60, 60));
  EXPECT_FALSE(warns(singletons, "groups"));
  expect_same_table(singletons, run(table, robust));
}

TEST_P(WaldTables, AreRefusedWhereTheyDoNotHold) {
  const Table table = make_table({.family = Family::binomial, .rows = 40, .features = 2});
  const auto changed = [](const auto& change) {
    Options options = unpenalised(Family::binomial);
    change(options);
    return options;
  };
  expect_refusal(table, changed([](Options& o) { o.lambdas = {}; }), "no point of the grid has");
  expect_refusal(table, changed([](Options& o) { o.lambdas = {0.1}; }), "use lambda 0 alone");
  expect_refusal(table, changed([](Options& o) { o.lower = {0, 0}; }), "remove the bounds");
  expect_refusal(table, changed([](Options& o) { o.class_weights.balanced = true; }),
                 "ask for robust");

  Options both = unpenalised(Family::gaussian);
  both.lambdas = {10, 0};
  both.validation = KFold{2};
  expect_refusal(make_table({.rows = 30, .features = 10, .signal = 0}), both,
                 "the chosen point has lambda 10; use lambda 0 alone");
  expect_refusal(make_table({.rows = 5, .features = 4}), unpenalised(Family::gaussian),
                 "there are 5 rows and 5 coefficients");
}

}  // namespace
}  // namespace glmsweep::test
