// Softmax models: their symmetries, and their size.
#include <algorithm>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Multinomial = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Multinomial);

TEST_P(Multinomial, TwoClassesPredictAsTheBinomialModelDoes) {
  // Coefficients of -b / 2 and b / 2 have the l1 penalty of b, and half of its ridge penalty.
  const Table table = make_table({.family = Family::binomial, .features = 5, .weighted = true});
  Options options = tight_options(Family::binomial, table.rows());
  options.paths = {{0, {0.05}}, {1, {0.05}}};
  const Result binomial = run(table, options);
  options.family = Family::multinomial;
  options.paths[0].lambdas = {0.1};
  const Result softmax = run_audited(table, options);
  EXPECT_TRUE(
      all_close(curve(softmax, &Point::cv_mean), curve(binomial, &Point::cv_mean), kSameModel));
  for (const Index point : {0, 1}) {
    std::vector<double> expected;
    for (const double p : predict_at(binomial, point, table.x_view())) {
      expected.insert(expected.end(), {1 - p, p});
    }
    EXPECT_TRUE(all_close(predict_at(softmax, point, table.x_view()), expected, kSameModel));
  }
}

TEST_P(Multinomial, ReversingTheLabelsReversesThePredictions) {
  // With four classes the lasso's coefficients are not unique, but its predictions are.
  const Table table =
      make_table({.family = Family::multinomial, .rows = 151, .features = 4, .classes = 4});
  Table reversed = table;
  for (double& label : reversed.y) {
    label = 2.5 - 10 * label;
  }
  Options options = tight_penalties(Family::multinomial, table.rows());
  options.lambdas = {0.02};
  options.verify = true;
  const Result expected = run_audited(table, options);
  const Result found = run_audited(reversed, options);
  EXPECT_EQ(found.model.classes, (std::vector{-27.5, -17.5, -7.5, 2.5}));
  for (Index point = 0; point < std::ssize(found.points); ++point) {
    std::vector<double> p = predict_at(found, point, table.x_view());
    ASSERT_EQ(std::ssize(p), 4 * table.rows());
    for (auto row = p.begin(); row != p.end(); row += 4) {
      std::reverse(row, row + 4);
    }
    EXPECT_TRUE(all_close(p, predict_at(expected, point, table.x_view()), kSameModel));
  }
}

TEST_P(Multinomial, MoreClassesThanAWarpHasThreads) {
  run_audited(
      make_table({.family = Family::multinomial, .rows = 201, .features = 3, .classes = 41}),
      {.family = Family::multinomial,
       .paths = {{0, {0.05}}, {0.5, {0.02}}},
       .validation = Holdout{},
       .verify = true});
}

TEST_P(Multinomial, NeedsNoSquareMatrixOfAllCoefficients) {
  if (is_instrumented()) {
    GTEST_SKIP() << "too large here";
  }
  // That matrix would take over 100 GB.
  const Result result = run_audited(
      make_table({.family = Family::multinomial, .rows = 401, .features = 800, .classes = 200}),
      {.family = Family::multinomial, .paths = {{0.1, {0.1}}}, .validation = NoValidation{}});
  EXPECT_GT(std::ssize(result.model.coefficients), 112000);
  EXPECT_GT(result.points[0].nonzero, 0);
}

}  // namespace
}  // namespace glmsweep::test
