// Standard errors of models that are collinear, badly scaled, separated or too large.
#include "tests/inference/tables.hpp"
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

class AwkwardTables : public SweepTest {
 protected:
  static void expect_no_errors(const Table& table, Family family, const char* cause) {
    SCOPED_TRACE(family_name(family));
    const Result result = run(table, unpenalised(family));
    EXPECT_THAT(warning_with(result, "there are no standard errors"), ::testing::HasSubstr(cause));
    for (const auto member : {&InferenceRow::se, &InferenceRow::p_value, &InferenceRow::low})
      EXPECT_THAT(column_of(result, member), ::testing::Each(::testing::IsNan()));
    EXPECT_THAT(result.inference->aic[0], ::testing::IsNan());
  }
};
GLMSWEEP_TEST_ON_DEVICES(AwkwardTables);

TEST_P(AwkwardTables, ACoefficientThatOneRowOrGroupDeterminesIsNotCalledSignificant) {
  const Table plain = make_table({.rows = 60, .features = 1});
  Options options = unpenalised(Family::gaussian, StandardErrors::robust);
  EXPECT_FALSE(warns(run(plain, options), "far below"));
  options.names.features = {"age", "rare"};
  const Table one_row = plain.with_new_column([](Index row) { return row == 7 ? 1 : 0; });
  EXPECT_TRUE(warns(run(one_row, options), "errors of rare are far below classical ones"));

  const Table of_groups =
      plain.with_new_column([](Index row) { return row % 2; }).with_columns({1});
  const Result result = run(of_groups, with_groups(options, 60, 2));
  EXPECT_TRUE(warns(result, "if a single group determines"));
  EXPECT_THAT(column_of(result, &InferenceRow::p_value), ::testing::Each(::testing::IsNan()));
}

TEST_P(AwkwardTables, CollinearAndConstantTermsLeaveTheOthersTheirErrors) {
  for (const Family family : {Family::gaussian, Family::poisson}) {
    const Table plain =
        make_table({.family = family, .rows = 60, .features = 2}).with_new_column([](Index row) {
          return row % 2;
        });
    const Table table =
        plain.with_new_column([](Index row) { return 1 - row % 2; }).with_new_column([](Index) {
          return 7;
        });
    Options options = unpenalised(
        family, family == Family::gaussian ? StandardErrors::classical : StandardErrors::robust);
    const Result expected = run(plain, options);
    options.names.features = {"age", "dose", "north", "south", "seven"};
    const Result found = run(table, options);
    EXPECT_TRUE(warns(found, "no standard errors: the intercept, north, south;"));

    const std::vector<double> errors = column_of(expected, &InferenceRow::se);
    const double none = std::nan("");
    EXPECT_TRUE(each_close(column_of(found, &InferenceRow::se),
                           {none, errors[1], errors[2], none, none, none}, 1e-8));
    EXPECT_EQ(found.inference->residual_df, 56);
    EXPECT_TRUE(each_close(found.inference->aic, expected.inference->aic, 1e-10));
  }
}

TEST_P(AwkwardTables, ATermThatFollowsTheStrataHasNoError) {
  const Table plain = make_table({.family = Family::cox, .rows = 60, .features = 2});
  const Result expected = run(plain, unpenalised(Family::cox));
  const Result found = run(plain.with_new_column([&](Index row) { return plain.strata[row]; }),
                           unpenalised(Family::cox));
  EXPECT_TRUE(warns(found, "follow the strata, have no standard errors: feature 3;"));
  std::vector<double> errors = column_of(expected, &InferenceRow::se);
  errors.push_back(std::nan(""));
  EXPECT_TRUE(each_close(column_of(found, &InferenceRow::se), errors, 1e-8));
  EXPECT_TRUE(each_close(found.inference->bic, expected.inference->bic, 1e-10));
}

TEST_P(AwkwardTables, AModelMayHaveNoTermThatVaries) {
  for (const Family family : {Family::gaussian, Family::cox}) {
    Table table = make_table({.family = family, .rows = 20, .features = 1});
    std::ranges::fill(table.x, 3);
    const Result result = run(table, unpenalised(family, StandardErrors::robust));
    EXPECT_THAT(result.inference->rows.back().se, ::testing::IsNan());
    EXPECT_EQ(result.inference->residual_df, family == Family::cox ? 20 : 19);
    EXPECT_TRUE(std::isfinite(result.inference->aic[0]));
  }
}

TEST_P(AwkwardTables, NearlyCollinearTermsKeepTheirDigits) {
  // With b' = a + b / 2^20 in place of b, the coefficient of b' has the statistic of b.
  for (const Family family : {Family::binomial, Family::cox}) {
    SCOPED_TRACE(family_name(family));
    Table table = make_table({.family = family, .rows = 80, .features = 2, .signal = 0.8});
    for (double& value : table.x) value = std::round(1024 * value);
    const Options options = unpenalised(family, StandardErrors::robust);
    const double expected = run(table, options).inference->rows.back().statistic;
    for (Index row = 0; row < table.rows(); ++row)
      table.at(row, 1) = table.at(row, 0) + std::ldexp(table.at(row, 1), -20);
    EXPECT_TRUE(
        each_close({run(table, options).inference->rows.back().statistic}, {expected}, 1e-8));
  }
}

TEST_P(AwkwardTables, StatisticsDoNotDependOnUnitsOrOrigins) {
  Table table = make_table({.rows = 50, .features = 2, .weighted = true});
  for (double& value : table.x) value = std::round(1024 * value);
  for (double& value : table.y) value = std::round(1024 * value);
  Table moved = table;
  for (Index row = 0; row < table.rows(); ++row) {
    moved.at(row, 0) += 1e14;
    moved.at(row, 1) *= 1e-120;
    moved.y[row] = std::ldexp(moved.y[row] + 1e14, 300);
    moved.weights[row] *= 1e50;
  }
  for (const StandardErrors kind : kErrorKinds) {
    const auto slopes = [&](const Table& data) {
      const Result result = run(data, unpenalised(Family::gaussian, kind));
      const std::vector<double> statistics = column_of(result, &InferenceRow::statistic);
      return std::vector(statistics.begin() + 1, statistics.end());
    };
    EXPECT_TRUE(each_close(slopes(moved), slopes(table), 1e-9));
  }
}

TEST_P(AwkwardTables, AModelWithNoOptimumHasNoErrors) {
  // The last feature is set on a few rows, which all have the lowest y.
  for (const Family family : {Family::binomial, Family::multinomial, Family::poisson}) {
    const Table table = make_table({.family = family, .rows = 60, .features = 1, .signal = 0.5});
    if (is_instrumented() && family == Family::multinomial) continue;
    expect_no_errors(table.with_new_column([&](Index i) { return i < 30 && table.y[i] == 0; }),
                     family, family == Family::poisson ? "whose y is 0" : "separate the classes");
  }
  Table classes = make_table({.family = Family::binomial, .rows = 30, .features = 1});
  for (Index row = 0; row < classes.rows(); ++row) classes.y[row] = classes.x[row] > 0;
  expect_no_errors(classes, Family::binomial, "separate the classes");

  // The rows that set the feature are all censored.
  Table times = make_table({.family = Family::cox, .rows = 40, .features = 1});
  for (Index row = 0; row < times.rows(); ++row) times.x[row] = 1 - times.y[2 * row + 1];
  expect_no_errors(times, Family::cox, "order some events");
}

TEST_P(AwkwardTables, AnExactFitHasNoTests) {
  Table table = make_table({.rows = 20, .features = 2});
  for (const double slope : {0.0, 0.3}) {
    for (Index row = 0; row < table.rows(); ++row) table.y[row] = 2 + slope * table.at(row, 0);
    const Result result = run(table, unpenalised(Family::gaussian));
    EXPECT_TRUE(warns(result, "fits y exactly"));
    EXPECT_THAT(column_of(result, &InferenceRow::p_value), ::testing::Each(::testing::IsNan()));
  }
}

TEST_P(AwkwardTables, TooManyCoefficientsForTheBudgetAreAnError) {
  if (is_instrumented()) GTEST_SKIP() << "the model must be large";
  const Table table = make_table(
      {.family = Family::multinomial, .rows = 900, .features = 40, .classes = 20, .signal = 0.1});
  Options options = unpenalised(Family::multinomial);
  options.solver = Solver::gradient_descent;
  options.max_iterations = 1;
  options.memory = Index{24} << 20;
  EXPECT_THAT([&] { run(table, options); },
              ::testing::ThrowsMessage<DeviceError>(
                  ::testing::HasSubstr("the standard errors of 779 coefficients would need")));
}

}  // namespace
}  // namespace glmsweep::test
