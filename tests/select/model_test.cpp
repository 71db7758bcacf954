// Predictions and scores of a Model on new rows.
#include <cmath>

#include "tests/select/scores.hpp"

namespace glmsweep::test {
namespace {

/// Random coefficients on two features and their product, for three targets or classes.
Model make_random_model(Family family) {
  Model model{.family = family,
              .features = 2,
              .terms = {{0}, {1}, {0, 1}},
              .classes = {},
              .coefficients = std::vector<double>(family == Family::binomial ? 4 : 12)};
  if (family == Family::binomial) model.classes = {0, 1};
  if (family == Family::multinomial) model.classes = {0, 1, 2};
  Random random(5);
  for (double& value : model.coefficients) value = 0.3 * random.normal();
  return model;
}

TEST(ChosenModel, PredictsAndScoresByTheDefinitions) {
  for (const Family family : kAllFamilies) {
    SCOPED_TRACE(family_name(family));
    Table table =
        make_table({.family = family, .rows = 1100, .features = 2, .targets = 3, .weighted = true});
    for (double& value : table.x) value = std::round(value);
    table.weights[3] = 0;
    const Model model = make_random_model(family);

    std::vector<double> predictions;
    std::vector<std::vector<ScoredRow>> rows(table.targets);
    for (Index row = 0; row < table.rows(); ++row) {
      for (Index target = 0; target < table.targets; ++target) {
        rows[target].push_back(predict_row(table, model, model.coefficients, row, target));
        const std::vector<double>& own = rows[target].back().predicted;
        predictions.insert(predictions.end(), own.begin() + (family == Family::binomial ? 1 : 0),
                           own.end());
      }
    }
    EXPECT_TRUE(all_close(model.predict(table.x_view()), predictions, 1e-14));
    for (const Metric metric : metrics_of(family)) {
      std::vector<double> expected(table.targets);
      for (Index t = 0; t < table.targets; ++t) expected[t] = score_by_definition(metric, rows[t]);
      EXPECT_TRUE(all_close(model.score(table.dataset(), metric), expected, 1e-10));
    }
  }
}

TEST(ChosenModel, ExtremePredictorsStayFinite) {
  Model model = make_random_model(Family::multinomial);
  model.coefficients = {0, 1, 0, 0, 0, -1, 0, 0, 0, 0, 0, 0};
  const Table table{.features = 2, .x = {1000, 0}, .y = {1}};
  EXPECT_EQ(model.predict(table.x_view()), (std::vector<double>{1, 0, 0}));
  EXPECT_DOUBLE_EQ(model.score(table.dataset(), Metric::logloss)[0], 2000);
  EXPECT_TRUE(std::isnan(model.score(table.dataset(), Metric::auc)[0]));
}

TEST(ChosenModel, AnExtremeRowLeavesTheOthersAlone) {
  Model model = make_random_model(Family::multinomial);
  model.coefficients = {0, 1, 0, 0, 0, -1, 0, 0, 0, 0, 0, 0};
  const Table table{.features = 2, .x = {1e305, 0, 0, 0}, .y = {0, 1}};
  EXPECT_TRUE(all_close(model.predict(table.x_view()),
                        std::vector{1.0, 0.0, 0.0, 1.0 / 3, 1.0 / 3, 1.0 / 3}, 1e-15));
}

TEST(ChosenModel, ATermThatOverflowsHarmsOnlyTheTargetsThatUseIt) {
  Model model = make_random_model(Family::gaussian);
  model.coefficients = {0, 0, 0, 1, 3, 0, 0, 0};
  const std::vector<double> x = {1e200, 1e200};
  const std::vector<double> y = {0, 5};
  const Dataset data(MatrixView::row_major(x.data(), 1, 2), MatrixView::row_major(y.data(), 1, 2));
  EXPECT_EQ(model.predict(data.x()), (std::vector<double>{HUGE_VAL, 3}));
  EXPECT_EQ(model.score(data, Metric::mae)[1], 2);
}

TEST(ChosenModel, AnEmptyTermIsOneOnEveryRowOfALongTable) {
  Model model = make_random_model(Family::gaussian);
  model.features = 1;
  model.terms = {Term{}};
  model.coefficients = {1, 2};
  std::vector<double> x(600'001);
  for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<double>(i);
  EXPECT_TRUE(model.predict(x) == std::vector<double>(x.size(), 3));
  model.terms.push_back({0});
  model.coefficients = {-2, 2, 1};
  EXPECT_TRUE(model.predict(x) == x);
}

TEST(ChosenModel, RowsThatDoNotSuitItAreRefused) {
  const Model classifier = make_random_model(Family::binomial);
  const Table table{.features = 2, .x = {1, 2}, .y = {1}};
  const Table unknown_label{.features = 2, .x = {1, 2}, .y = {2}};
  const Table narrow = table.with_columns({0});
  EXPECT_THROW(classifier.score(table.dataset(), Metric::mse), InputError);
  EXPECT_THROW(classifier.score(unknown_label.dataset(), Metric::error), InputError);
  EXPECT_THROW(classifier.score(narrow.dataset(), Metric::error), InputError);
  EXPECT_THROW(make_random_model(Family::gaussian).score(table.dataset(), Metric::mse), InputError);
}

}  // namespace
}  // namespace glmsweep::test
