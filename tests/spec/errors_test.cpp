// Bad data and options are refused with a message that names the cause.
#include <algorithm>
#include <cctype>
#include <limits>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

using Words = std::vector<std::string>;

/// `action` throws an InputError whose message, in lower case, has all of `words`.
::testing::AssertionResult throws_naming(const std::function<void()>& action, const Words& words) {
  try {
    action();
  } catch (const InputError& error) {
    std::string message = error.what();
    std::ranges::transform(message, message.begin(),
                           [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    for (const std::string& word : words) {
      if (message.find(word) == std::string::npos) {
        return ::testing::AssertionFailure() << '"' << word << "\" is not in: " << error.what();
      }
    }
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

class Errors : public SweepTest {
 protected:
  ::testing::AssertionResult refused(const Options& options, const Words& words) const {
    return throws_naming([&] { run(table, options); }, words);
  }

  Table table = make_table({.rows = 20, .features = 4, .weighted = true});
};
GLMSWEEP_TEST_ON_DEVICES(Errors);

TEST_P(Errors, AYOutsideTheFamilysRangeIsRefusedWithItsRow) {
  table.y.assign(20, 1);
  table.y[6] = 0;
  EXPECT_TRUE(refused({.family = Family::gamma}, {"row 7", "gamma", "above 0"}));
  table.y[4] = -1;
  for (const Family family : {Family::poisson, Family::tweedie, Family::negative_binomial})
    EXPECT_TRUE(
        refused({.family = family, .family_parameters = {.theta = 1}}, {"row 5", "0 or more"}));
  EXPECT_TRUE(refused({.family = Family::cox}, {"two columns"}));
  table = make_table({.family = Family::cox, .rows = 20, .features = 4});
  table.y[5] = 2;
  EXPECT_TRUE(refused({.family = Family::cox}, {"row 3", "event"}));
  EXPECT_TRUE(refused({.family = Family::gaussian}, {"strata", "cox"}));
}

TEST_P(Errors, AFamilysParameterMustBeInRange) {
  EXPECT_TRUE(refused({.family = Family::negative_binomial}, {"theta"}));
  EXPECT_TRUE(
      refused({.family = Family::tweedie, .family_parameters = {.tweedie_power = 2.5}}, {"power"}));
}

TEST_P(Errors, BoundsGroupsAndBandsMustSuitTheFeatures) {
  EXPECT_TRUE(refused({.lower = {0, 0, 2, 0}, .upper = {1}}, {"feature 3", "above its upper"}));
  EXPECT_TRUE(refused({.lower = {0, 0}}, {"lower", "2 bounds", "4 features"}));
  EXPECT_TRUE(refused({.upper = {kNan}}, {"upper", "nan"}));
  EXPECT_TRUE(refused({.lower = {kInfinity}}, {"lower", "inf"}));
  EXPECT_TRUE(refused({.feature_groups = {0, 1}}, {"feature_groups", "4 features"}));
  EXPECT_TRUE(
      refused({.penalty_factors = {1, 2, 1, 1}, .l1_ratios = {1}, .feature_groups = {0, 0, 1, 1}},
              {"one group", "factors"}));
  EXPECT_TRUE(refused({.l1_ratios = {1}, .lower = {0}, .feature_groups = {0, 0, 1, 1}},
                      {"group", "bounds"}));
  EXPECT_TRUE(refused({.group_classes = true}, {"multinomial"}));
  EXPECT_TRUE(refused({.l1_ratios = {1}, .bands = {0, 0, 1, 1}}, {"bands", "ridge"}));
  EXPECT_TRUE(refused({.class_weights = {.balanced = true}}, {"class weights", "gaussian"}));
}

TEST_P(Errors, AModelWithAnOffsetNeedsOneToPredict) {
  table.offset.assign(20, 0.5);
  const Model model = run(table, {.lambdas = {0.1}, .validation = NoValidation{}}).model;
  EXPECT_TRUE(throws_naming([&] { model.predict(table.x_view()); }, {"offset"}));
  table.offset[2] = kNan;
  EXPECT_TRUE(refused({}, {"offset", "row 3"}));
  table.offset[2] = 0;
  EXPECT_TRUE(throws_naming(
      [&] {
        run({table.x_view(), table.y, {}, {.exposure = table.offset}}, {});
      },
      {"exposure", "row 3"}));
}

TEST_P(Errors, ATargetWhoseSquaresLeaveFloat64IsRefused) {
  const std::vector<double> y = table.y;
  for (const double scale : {1e160, 1e-160}) {
    std::ranges::transform(y, table.y.begin(), [=](double value) { return scale * value; });
    EXPECT_TRUE(refused({}, {"target", "rescale"}));
  }
}

TEST_P(Errors, TooFewRowsAreBlamedOnWeightsOfZero) {
  std::fill(table.weights.begin() + 3, table.weights.end(), 0);
  EXPECT_TRUE(refused({}, {"folds", "weight above 0 (3)"}));
}

TEST_P(Errors, NonFiniteFeatureIsNamedByRowAndColumn) {
  for (const double value : {kNan, kInfinity, -kInfinity}) {
    table.at(12, 2) = value;
    EXPECT_TRUE(refused({}, {"row 13", "column 3"}));
    EXPECT_TRUE(refused({.solver = Solver::gradient_descent}, {"row 13", "column 3"}));
  }
}

TEST_P(Errors, NonFiniteFeatureIsNamedInEveryFamilyPenaltyAndShape) {
  for (const Family family : kAllFamilies) {
    for (const Index features : {4, 90}) {
      table = make_table({.family = family, .rows = 20, .features = features, .targets = 2});
      table.at(12, 2) = kNan;
      for (const double l1_ratio : {0.0, 1.0}) {
        EXPECT_TRUE(refused({.family = family, .l1_ratios = {l1_ratio}}, {"row 13", "column 3"}));
      }
    }
  }
}

TEST_P(Errors, NonFiniteTargetAmongManyIsNamedByRowAndColumn) {
  table = make_table({.rows = 20, .features = 4, .targets = 3});
  table.y[6 * 3 + 1] = kNan;
  EXPECT_TRUE(refused({}, {"row 7", "column 2"}));
}

TEST_P(Errors, NonFiniteTargetIsNamedByRow) {
  for (const double value : {kNan, kInfinity}) {
    table.y[6] = value;
    EXPECT_TRUE(refused({}, {"row 7"}));
  }
}

TEST_P(Errors, BadWeightIsNamedByRow) {
  for (const double value : {-1.0, kNan, kInfinity}) {
    table.weights[19] = value;
    EXPECT_TRUE(refused({}, {"weight", "row 20"}));
  }
}

TEST_P(Errors, WeightsAreAllZero) {
  std::ranges::fill(table.weights, 0);
  EXPECT_TRUE(refused({}, {"weight"}));
}

TEST_P(Errors, NoRows) {
  table = Table{.features = 2};
  EXPECT_TRUE(refused({.validation = NoValidation{}}, {"row"}));
}

TEST_P(Errors, TermsThatOverflow) {
  table.at(3, 1) = 1e200;
  EXPECT_THROW(run(table, {.degrees = {2}}), InputError);
}

TEST_P(Errors, BinomialNeedsExactlyTwoClasses) {
  EXPECT_TRUE(refused({.family = Family::binomial}, {"binomial"}));
  std::ranges::fill(table.y, 1);
  EXPECT_TRUE(refused({.family = Family::binomial}, {"binomial"}));
}

TEST_P(Errors, MultinomialNeedsOneColumnOfSeveralClasses) {
  std::ranges::fill(table.y, 1);
  EXPECT_TRUE(refused({.family = Family::multinomial}, {"multinomial", "classes"}));
  table = make_table({.rows = 20, .features = 4, .targets = 2});
  EXPECT_TRUE(refused({.family = Family::multinomial}, {"multinomial", "column"}));
}

TEST_P(Errors, BadGrid) {
  for (const double lambda : {-1.0, kNan, kInfinity}) {
    EXPECT_TRUE(refused({.lambdas = {1, lambda}}, {"lambda"}));
    EXPECT_TRUE(refused({.paths = {{.lambdas = {lambda}}}}, {"lambda"}));
  }
  EXPECT_TRUE(refused({.n_lambdas = 0}, {"lambda"}));
  for (const double ratio : {0.0, -0.1, 1.5, kNan}) {
    EXPECT_TRUE(refused({.lambda_min_ratio = ratio}, {"ratio"}));
  }
  for (const double ratio : {-0.1, 1.5, kNan}) {
    EXPECT_TRUE(refused({.l1_ratios = {ratio}}, {"l1"}));
  }
  EXPECT_TRUE(refused({.l1_ratios = {}}, {"l1"}));
}

TEST_P(Errors, BadPenaltyFactors) {
  for (const std::vector<double>& factors :
       {std::vector<double>{1, 1, 1}, {1, 1, 1, 1, 1}, {1, -1, 1, 1}, {1, kNan, 1, 1}}) {
    EXPECT_TRUE(refused({.penalty_factors = factors}, {"factor"}));
    EXPECT_TRUE(refused({.paths = {{.penalty_factors = factors}}}, {"factor"}));
  }
}

TEST_P(Errors, BadDegree) {
  EXPECT_TRUE(refused({.degrees = {}}, {"degree"}));
  EXPECT_TRUE(refused({.degrees = {1, 0}}, {"degree"}));
  EXPECT_TRUE(refused({.paths = {{.degree = -1}}}, {"degree"}));
  EXPECT_TRUE(refused({.degrees = {100000}}, {"degree"}));
}

TEST_P(Errors, BadFoldCount) {
  for (const int folds : {-2, 1, 21}) {
    EXPECT_TRUE(refused({.validation = KFold{folds}}, {"fold"})) << folds;
  }
  table.weights[0] = 0;
  EXPECT_TRUE(refused({.validation = KFold{20}}, {"fold"}));
}

TEST_P(Errors, BadFoldIds) {
  EXPECT_TRUE(refused({.validation = cyclic_folds(19, 3)}, {"fold", "19", "20"}));
  EXPECT_TRUE(refused({.validation = cyclic_folds(20, 1)}, {"fold"}));
  FoldIds folds = cyclic_folds(20, 3);
  folds.ids[4] = -2;
  EXPECT_TRUE(refused({.validation = folds}, {"fold", "row 5"}));
}

TEST_P(Errors, BadHoldoutFraction) {
  for (const double fraction : {0.0, 1.0, -0.5, kNan}) {
    EXPECT_TRUE(refused({.validation = Holdout{fraction}}, {"hold"})) << fraction;
  }
}

TEST_P(Errors, OneSeNeedsTwoSplits) {
  EXPECT_TRUE(refused({.validation = Holdout{}, .selection = Selection::one_se}, {"1se"}));
}

TEST_P(Errors, BadSolverSettings) {
  for (const double tolerance : {0.0, -1.0, kNan}) {
    EXPECT_TRUE(refused({.tolerance = tolerance}, {"tol"})) << tolerance;
  }
  EXPECT_TRUE(refused({.max_iterations = 0}, {"iter"}));
  EXPECT_TRUE(refused({.threads = -2}, {"thread"}));
}

TEST(InputErrors, LengthsThatDiffer) {
  const Table table = make_table({.rows = 20, .features = 4});
  const std::vector<double> short_column(19, 1.0);
  EXPECT_TRUE(throws_naming([&] { sweep({table.x_view(), short_column}); }, {"19", "20"}));
  EXPECT_TRUE(throws_naming(
      [&] {
        sweep({table.x_view(), table.y, short_column});
      },
      {"weight", "19", "20"}));
}

TEST(InputErrors, UnknownDevice) {
  const Table table = make_table({.rows = 20, .features = 4});
  for (const char* device : {"abacus", "cuda:", "cuda:x", "cuda:-1"}) {
    EXPECT_TRUE(throws_naming([&] { sweep(table.dataset(), {.device = device}); }, {device}));
  }
}

}  // namespace
}  // namespace glmsweep::test
