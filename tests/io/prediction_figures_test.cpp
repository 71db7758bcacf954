// The report's confusion matrix, ROC curves and residuals, and the rows that they are drawn from.
#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "glmsweep/glmsweep.hpp"
#include "host/io/report/figures.hpp"
#include "host/io/report/page.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Not;
using ::testing::Pointwise;

/// The texts between each `start` and the next `end`.
std::vector<std::string> texts_between(const std::string& text, const std::string& start,
                                       const std::string& end) {
  std::vector<std::string> found;
  for (size_t at = text.find(start); at != std::string::npos; at = text.find(start, at)) {
    at += start.size();
    found.push_back(text.substr(at, text.find(end, at) - at));
  }
  return found;
}

/// The cells of a confusion matrix, row after row.
std::vector<double> matrix_cells(const std::string& page) {
  std::vector<double> cells;
  for (const std::string& cell : texts_between(page, "\"--share:", "<"))
    cells.push_back(std::stod(cell.substr(cell.find('>') + 1)));
  return cells;
}

class PredictionFigures : public ::testing::Test {
 protected:
  static constexpr Index kFeatures = 3;

  /// Few distinct values, so that predictions tie. The target goes round 0, 1, ..., classes - 1.
  void make_rows(Index rows, Index classes) {
    x.clear();
    y.clear();
    for (Index i = 0; i < rows; ++i) {
      const auto number = static_cast<double>(i);
      y.push_back(static_cast<double>(i % classes));
      x.insert(x.end(), {std::round(y.back() + 2 * std::sin(number * number)), 0,
                         std::round(std::cos(2.3 * number) + std::sin(y.back()))});
    }
  }

  MatrixView dense() const {
    return MatrixView::row_major(x.data(), std::ssize(x) / kFeatures, kFeatures);
  }

  void fit(Family family) {
    data.emplace(dense(), y, weights, RowExtras{.offset = offset, .exposure = exposure});
    options.family = family;
    options.device = "cpu";
    options.paths = {{.lambdas = {0.01}}};
    result = sweep(*data, options);
  }

  /// A model that is not fitted, for predictions that the test gives.
  void pretend(Family family, Index classes, std::vector<double> predictions) {
    x.assign(y.size() * kFeatures, 0);
    data.emplace(dense(), y, weights);
    result.model.family = family;
    result.model.classes.resize(classes);
    std::iota(result.model.classes.begin(), result.model.classes.end(), 0.0);
    result.model.coefficients.assign(classes > 2 ? classes : 1, 0);
    result.predictions = std::move(predictions);
  }

  io::Run run() const {
    return {request, schema, source, options, result, 0, {}, &*data, test ? &*test : nullptr};
  }
  std::string drawn(Markup (*draw)(const io::Run&, const Predictions&)) const {
    return draw(run(), sample_predictions(run())).text();
  }

  std::vector<double> x, y, weights, offset, exposure;
  std::optional<Dataset> data, test;
  InputRequest request{.data = "data.csv"};
  Schema schema{{{"a", 0}, {"b", 1}, {"c", 2}}, {{"y", 3}}, 4, true};
  Provenance source;
  Options options{.validation = KFold{3}};
  Result result;
};

TEST_F(PredictionFigures, CountHeldOutRowsOfTheFirstRepeatByTheirWeights) {
  y = {0, 0, 0, 1, 1, 1, 1};
  weights = {10, 5, 0, 20, 5, 10, 70};
  result.repeats = 2;
  pretend(Family::binomial, 2, {0.1, 0.7, 0.9, 0.8, 0.7, 0.2, NAN, 1, 1, 1, 0, 0, 0, 0});
  EXPECT_THAT(matrix_cells(drawn(confusions)), ElementsAre(1, 0.5, 1, 2.5));
  EXPECT_THAT(drawn(confusions), HasSubstr("right for 70.0%"));
  EXPECT_THAT(drawn(confusions), HasSubstr("for 5 held-out rows, in the first of 2 repeats"));
  // Of the pairs' weight 15 × 35, those in order have 10 × 35 + 5 × 20, and one of 5 × 5 is tied.
  EXPECT_THAT(drawn(roc_curves), HasSubstr(fmt::format("area {:.4f}", (450 + 12.5) / 525)));
  EXPECT_THAT(drawn(roc_curves), Not(HasSubstr("flatter")));
  EXPECT_EQ(drawn(residuals), "");
}

TEST_F(PredictionFigures, TheMatrixCountsTheLikeliestOutOfFoldClasses) {
  make_rows(90, 3);
  options.keep_predictions = true;
  fit(Family::multinomial);
  std::vector<double> counts(9);
  for (Index i = 0; i < 90; ++i) {
    const auto first = result.predictions.begin() + 3 * i;
    ++counts[3 * (i % 3) + (std::max_element(first, first + 3) - first)];
  }
  EXPECT_EQ(matrix_cells(report_page(run())), counts);
}

TEST_F(PredictionFigures, TheAreaIsTheModelsAuc) {
  for (const Index classes : {2, 10}) {
    make_rows(200, classes);
    weights.clear();
    for (int i = 0; i < 200; ++i) weights.push_back(i % 7);
    fit(detail::family_of_classes(classes));
    const std::string figure = drawn(roc_curves);
    EXPECT_NEAR(std::stod(texts_between(figure, ": area ", "<").back()),
                result.model.score(*data, Metric::auc)[0], 5.1e-5);
    EXPECT_THAT(figure, HasSubstr("171 training rows. They flatter the model"));
    EXPECT_THAT(figure, HasSubstr("--keep predictions"));
  }
}

TEST_F(PredictionFigures, ManyClassesGetAShortListAndFewCurves) {
  constexpr Index kClasses = 200;
  // Each class has two rows, and all are predicted rightly but those of class 7.
  std::vector<double> probabilities(2 * kClasses * kClasses);
  for (Index i = 0; i < 2 * kClasses; ++i) {
    const Index own = i / 2;
    y.push_back(static_cast<double>(own));
    probabilities[i * kClasses + (own == 7 ? 150 : own)] = 1;
  }
  pretend(Family::multinomial, kClasses, probabilities);
  EXPECT_THAT(texts_between(drawn(confusions), "\n<tr><td>", "<td class"),
              ElementsAre("7 → 150<td>2<td>100.0%"));
  EXPECT_THAT(drawn(roc_curves), HasSubstr("class 7: area 0.5000"));
  EXPECT_LT(drawn(roc_curves).size(), 10'000U);
}

TEST_F(PredictionFigures, ClassNamesStayText) {
  y = {0, 1};
  schema.targets[0].levels = {"\"><b>\x1b", "<i>" + std::string(100, '&')};
  pretend(Family::binomial, 2, {0.2, 0.6});
  const std::string figures = drawn(confusions) + drawn(roc_curves);
  EXPECT_THAT(figures, HasSubstr("title=\"&#34;&#62;&#60;b&#62;\\x1b\""));
  EXPECT_THAT(figures, Not(::testing::ContainsRegex("<[bi]>|\x1b|&&")));
}

TEST_F(PredictionFigures, ResidualsAreDifferencesOrUnderALogLinkRatios) {
  // Rows predicted as 2 have the mean 3, and those predicted as 10 have the weighted mean 7.
  std::vector<double> predicted;
  for (int i = 0; i < 20; ++i) {
    predicted.insert(predicted.end(), {2, 10, 2, 10});
    y.insert(y.end(), {0, 4, 6, 8});
    weights.insert(weights.end(), {1, 1, 1, 3});
  }
  const auto means = [&] { return texts_between(drawn(residuals), "r=\"2.5\"><title>", "<"); };
  pretend(Family::gaussian, 0, predicted);
  EXPECT_THAT(means(), ElementsAre("1 at 2", "-3 at 10"));
  EXPECT_EQ(drawn(confusions) + drawn(roc_curves), "");

  predicted.push_back(HUGE_VAL);
  y.push_back(1);
  weights.push_back(1);
  pretend(Family::poisson, 0, predicted);
  EXPECT_THAT(means(), ElementsAre("1.5 at 2", "0.7 at 10"));
  EXPECT_THAT(drawn(residuals), HasSubstr("leaves out 1 prediction beyond"));

  pretend(Family::cox, 0, predicted);
  EXPECT_EQ(drawn(residuals), "");
}

TEST_F(PredictionFigures, EveryLayoutOfXGivesTheModelsPredictions) {
  constexpr int kRows = 40;
  make_rows(kRows, 4);
  for (int i = 0; i < kRows; ++i) {
    offset.push_back(std::sin(i));
    exposure.push_back(1 + i % 3);
    weights.push_back(i == 0 ? 0 : 1);
  }
  options.degrees = {2};
  fit(Family::poisson);
  const RowExtras extras = data->extras();
  std::vector<double> expected = result.model.predict(dense(), extras);
  expected.erase(expected.begin());

  const detail::SparseRows by_row = detail::to_sparse_rows(dense(), "x");
  std::vector<float> by_column;
  std::vector<int> indices;
  for (int k = 0; k < kRows * kFeatures; ++k) {
    by_column.push_back(static_cast<float>(dense()(k % kRows, k / kRows)));
    indices.push_back(k % kRows);
  }
  const std::vector<int> starts = {0, kRows, 2 * kRows, 3 * kRows};
  for (const MatrixView& view :
       {dense(), by_row.view(), MatrixView::column_major(by_column.data(), kRows, kFeatures),
        MatrixView::csc(by_column.data(), indices.data(), starts.data(), kRows, kFeatures,
                        kRows * kFeatures)}) {
    data.emplace(view, y, weights, extras);
    EXPECT_THAT(sample_predictions(run()).values, Pointwise(DoubleNear(1e-10), expected));
  }
}

TEST_F(PredictionFigures, SeveralTargetsShowTheFirst) {
  make_rows(30, 5);
  std::vector<double> both;
  for (const double value : y) both.insert(both.end(), {value, -value});
  schema.targets.push_back({"z", 4});
  data.emplace(dense(), MatrixView::row_major(both.data(), 30, 2));
  options.device = "cpu";
  for (const bool keeps : {false, true}) {
    options.keep_predictions = keeps;
    result = sweep(*data, options);
    const std::vector<double> all = keeps ? result.predictions : result.model.predict(dense());
    const Predictions found = sample_predictions(run());
    EXPECT_EQ(found.truth, y);
    for (Index i = 0; i < found.rows(); ++i) EXPECT_NEAR(found.values[i], all[2 * i], 1e-10);
    EXPECT_THAT(found.origin, HasSubstr("first target, \"y\""));
  }
}

TEST_F(PredictionFigures, ASampleOfManyRowsIsEvenAndMissesNoPartOfAPattern) {
  make_rows(20, 2);
  fit(Family::gaussian);
  y.resize(100'000);
  std::iota(y.begin(), y.end(), 0.0);
  const auto sample_of = [&](Index rows) {
    data.emplace(MatrixView(x.data(), rows, kFeatures, 0, 1), std::span(y).first(rows));
    return sample_predictions(run());
  };
  // With just twice as many rows as are taken, a fixed step would take only the even ones.
  const Index taken = sample_of(std::ssize(y)).rows();
  ASSERT_LT(taken, 30'000);
  const Predictions found = sample_of(2 * taken);
  ASSERT_EQ(found.rows(), taken);
  double odd = 0;
  for (Index k = 0; k < taken; ++k) {
    ASSERT_EQ(static_cast<Index>(found.truth[k]) / 2, k);
    odd += std::fmod(found.truth[k], 2);
  }
  EXPECT_NEAR(odd / static_cast<double>(taken), 0.5, 0.02);
  EXPECT_THAT(found.origin, HasSubstr(fmt::format("sample of {} of the {}", taken, 2 * taken)));
  EXPECT_LT(residuals(run(), found).text().size(), 40'000U);
}

TEST_F(PredictionFigures, TestRowsComeBeforeTrainingRowsAndAGpusRowsAreNotRead) {
  make_rows(30, 2);
  fit(Family::binomial);
  test.emplace(MatrixView::row_major(x.data(), 7, kFeatures), std::span(y).first(7));
  EXPECT_EQ(sample_predictions(run()).origin, "These are predictions for 7 test rows.");
  test.reset();
  data.emplace(dense().in(Storage::gpu), y);
  EXPECT_EQ(drawn(confusions) + drawn(roc_curves), "");
  result.predictions.assign(30, 0.25);
  EXPECT_THAT(matrix_cells(drawn(confusions)), ElementsAre(15, 0, 15, 0));
  data.emplace(dense(), MatrixView(y).in(Storage::gpu));
  EXPECT_EQ(drawn(confusions), "");
}

}  // namespace
}  // namespace glmsweep::io
