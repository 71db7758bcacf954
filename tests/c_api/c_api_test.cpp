// The C API gives what the C++ one does, and turns every fault into a status.
#include <gmock/gmock.h>

#include <cmath>

#include "glmsweep/glmsweep.h"
#include "tests/support/scratch.hpp"
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using ::testing::HasSubstr;

class CApi : public SweepTest {
 protected:
  void SetUp() override {
    SweepTest::SetUp();
    ASSERT_EQ(glmsweep_dataset_create(&x, &y, nullptr, &data), GLMSWEEP_OK);
    ASSERT_EQ(glmsweep_options_create(&options), GLMSWEEP_OK);
    ASSERT_EQ(glmsweep_options_set_text(options, "device", device().c_str()), GLMSWEEP_OK);
  }

  void TearDown() override {
    glmsweep_result_free(result);
    glmsweep_options_free(options);
    glmsweep_dataset_free(data);
  }

  void set(const char* name, const std::vector<double>& values) const {
    EXPECT_EQ(glmsweep_options_set_list(options, name, values.data(), std::ssize(values)),
              GLMSWEEP_OK)
        << glmsweep_last_error();
  }

  void sweep_anew() {
    glmsweep_result_free(result);
    ASSERT_EQ(glmsweep_sweep(data, options, &result), GLMSWEEP_OK) << glmsweep_last_error();
  }

  std::vector<double> array(const char* name) const {
    const double* values = nullptr;
    Index count = 0;
    EXPECT_EQ(glmsweep_result_array(result, name, &values, &count), GLMSWEEP_OK);
    return {values, values + count};
  }

  double number(const char* name) const {
    double value = NAN;
    EXPECT_EQ(glmsweep_result_number(result, name, &value), GLMSWEEP_OK);
    return value;
  }

  static std::string refusal(glmsweep_status status) {
    return status == GLMSWEEP_INPUT_ERROR ? glmsweep_last_error() : "(no input error)";
  }

  const Table table = make_table({.rows = 31, .features = 2});
  const glmsweep_matrix x{table.x.data(), GLMSWEEP_FLOAT64, 31, 2, 2, 1, GLMSWEEP_HOST};
  const glmsweep_matrix y{table.y.data(), GLMSWEEP_FLOAT64, 31, 1, 1, 1, GLMSWEEP_HOST};
  glmsweep_dataset* data = nullptr;
  glmsweep_options* options = nullptr;
  glmsweep_result* result = nullptr;
};
GLMSWEEP_TEST_ON_DEVICES(CApi);

TEST_P(CApi, TakesASparseMatrix) {
  const Table words = make_sparse_table({.rows = 31, .features = 50});
  const Compressed own(words, true);
  glmsweep_sparse_matrix sparse{own.data.data(),
                                own.indices.data(),
                                own.indptr.data(),
                                GLMSWEEP_FLOAT64,
                                4,
                                GLMSWEEP_CSC,
                                31,
                                50,
                                std::ssize(own.data),
                                GLMSWEEP_HOST};
  glmsweep_dataset_free(data);
  ASSERT_EQ(glmsweep_dataset_create_sparse(&sparse, &y, nullptr, &data), GLMSWEEP_OK);
  set("lambdas", {0.5});
  set("folds", {2});
  EXPECT_EQ(glmsweep_options_set_text(options, "feature_names", "a\nb"), GLMSWEEP_OK);
  sweep_anew();
  const Result expected =
      sweep({words.x_view(), table.y_view()}, {.lambdas = {0.5}, .validation = KFold{2}});
  std::vector<double> predictions(31);
  ASSERT_EQ(glmsweep_predict_sparse(result, &sparse, predictions.data(), 31), GLMSWEEP_OK);
  EXPECT_TRUE(all_close(predictions, expected.model.predict(words.x_view()), 1e-9));
  EXPECT_THAT(array("fold_path_indptr"), ::testing::IsEmpty());
  sparse.index_bytes = 2;
  EXPECT_THAT(refusal(glmsweep_predict_sparse(result, &sparse, predictions.data(), 31)),
              HasSubstr("index_bytes of x is 2"));
}

TEST_P(CApi, ScoresAValidationSetAndSavesAnyPoint) {
  set("lambdas", {1, 0.1});
  set("keep_path", {1});
  ASSERT_EQ(glmsweep_options_set_text(options, "metric", "mae, mse"), GLMSWEEP_OK);
  ASSERT_EQ(glmsweep_options_set_validation(options, data), GLMSWEEP_OK);
  sweep_anew();
  EXPECT_TRUE(all_close(array("cv_mean"), array("train_mean"), 1e-12));
  const std::vector<double> path = array("path");
  const double mse = array("cv_mse").at(0);

  const Scratch scratch;
  const std::string folder = scratch.path() / "model";
  glmsweep_result* first = nullptr;
  ASSERT_EQ(glmsweep_model_at(result, 0, &first), GLMSWEEP_OK);
  EXPECT_EQ(glmsweep_save_model(first, folder.c_str()), GLMSWEEP_OK) << glmsweep_last_error();
  glmsweep_result_free(first);
  glmsweep_result_free(result);
  ASSERT_EQ(glmsweep_load_model(folder.c_str(), &result), GLMSWEEP_OK);
  EXPECT_THAT(array("coefficients"), ::testing::ElementsAreArray(path.data(), 3));
  std::vector<double> predictions(31);
  ASSERT_EQ(glmsweep_predict(result, &x, predictions.data(), 31), GLMSWEEP_OK);
  double squares = 0;
  for (size_t i = 0; i < 31; ++i) squares += std::pow(predictions[i] - table.y[i], 2);
  EXPECT_NEAR(squares / 31, mse, 1e-12);
  EXPECT_THAT(refusal(glmsweep_model_at(result, 0, &first)), HasSubstr("has no path"));
  EXPECT_THAT(refusal(glmsweep_options_set_text(options, "metric", "mse,top0-error")),
              HasSubstr("there is no metric \"top0-error\""));
}

TEST_P(CApi, NamesResamplingAndStandardErrors) {
  set("l1_ratio", {1});
  set("lambdas", {100, 0});
  set("folds", {2});
  sweep_anew();
  EXPECT_THAT(array("p_value"), ::testing::IsEmpty());
  EXPECT_TRUE(std::isnan(number("nested_mean")));

  const Result expected = run(table, {.l1_ratios = {1},
                                      .lambdas = {100, 0},
                                      .validation = KFold{2},
                                      .permutations = 3,
                                      .stability = 4,
                                      .bootstrap = 5,
                                      .nested = 2,
                                      .stability_threshold = 0.9,
                                      .standard_errors = StandardErrors::robust,
                                      .confidence = 0.5});
  set("threads", {static_cast<double>(expected.plan.threads)});
  set("permutations", {3});
  set("stability", {4});
  set("bootstrap", {5});
  set("nested", {2});
  set("stability_threshold", {0.9});
  set("confidence", {0.5});
  ASSERT_EQ(glmsweep_options_set_text(options, "standard_errors", "robust"), GLMSWEEP_OK);
  sweep_anew();
  ASSERT_TRUE(expected.permutations && expected.stability && expected.bootstrap &&
              expected.nested && expected.inference);
  EXPECT_EQ(array("permutations"), expected.permutations->scores);
  EXPECT_EQ(array("p_value"), expected.permutations->p_values);
  EXPECT_EQ(array("stability"), expected.stability->frequencies);
  EXPECT_EQ(array("stability_false_selections"), expected.stability->false_selections);
  EXPECT_EQ(array("bootstrap"), expected.bootstrap->coefficients);
  EXPECT_EQ(array("bootstrap_low"), expected.bootstrap->low);
  EXPECT_EQ(array("nested_scores"), expected.nested->scores);
  EXPECT_EQ(number("nested_mean"), expected.nested->mean);
  EXPECT_THAT(array("inference_term"), ::testing::ElementsAre(-1, 0, 1));
  EXPECT_EQ(array("inference_se").at(2), expected.inference->rows.at(2).se);
  EXPECT_EQ(array("aic"), expected.inference->aic);
  EXPECT_EQ(number("residual_df"), 28);
}

TEST_P(CApi, GivesTheSameBitsAsTheCppApi) {
  const Result expected = run(table, {.standardize = false,
                                      .penalty_factors = {1, 3},
                                      .l1_ratios = {0, 0.5},
                                      .degrees = {2},
                                      .n_lambdas = 4,
                                      .lambda_min_ratio = 0.01,
                                      .validation = KFold{3},
                                      .repeats = 2,
                                      .seed = 7,
                                      .metric = Metric::mae,
                                      .selection = Selection::one_se,
                                      .threads = 2,
                                      .keep_predictions = true});
  const std::vector<std::pair<const char*, std::vector<double>>> settings = {
      {"standardize", {0}},   {"penalty_factors", {1, 3}},
      {"l1_ratio", {0, 0.5}}, {"degree", {2}},
      {"n_lambdas", {4}},     {"lambda_min_ratio", {0.01}},
      {"folds", {3}},         {"repeats", {2}},
      {"seed", {7}},          {"threads", {2}},
      {"verify", {1}},        {"keep_path", {1}},
      {"keep_folds", {1}},    {"keep_predictions", {1}}};
  for (const auto& [name, values] : settings) set(name, values);
  glmsweep_options_set_text(options, "metric", "mae");
  glmsweep_options_set_text(options, "select", "1se");
  sweep_anew();
  EXPECT_EQ(array("lambda"), curve(expected, &Point::lambda));
  EXPECT_EQ(array("cv_mean"), curve(expected, &Point::cv_mean));
  EXPECT_EQ(array("cv_se"), curve(expected, &Point::cv_se));
  EXPECT_EQ(array("chosen").at(0), expected.chosen[0]);
  EXPECT_EQ(array("coefficients"), expected.model.coefficients);
  EXPECT_EQ(array("path"), expected.path);
  EXPECT_EQ(array("fold_path"), expected.fold_path);
  EXPECT_EQ(array("predictions"), expected.predictions);
  EXPECT_THAT(array("term_factors"), ::testing::ElementsAre(0, -1, 1, -1, 0, 0, 0, 1, 1, 1));
  EXPECT_EQ(number("models"), 56);
  EXPECT_EQ(number("verified"), 1);

  std::vector<double> predictions(31);
  EXPECT_THAT(refusal(glmsweep_predict(result, &x, predictions.data(), 30)),
              HasSubstr("room for 30"));
  EXPECT_EQ(glmsweep_predict(result, &x, predictions.data(), 31), GLMSWEEP_OK);
  EXPECT_EQ(predictions, expected.model.predict(table.dataset().x()));
}

TEST_P(CApi, TakesPathsAndTheLastValidationThatWasSet) {
  const std::vector<double> lambdas = {1, 0.1};
  glmsweep_options_add_path(options, 0, 0, lambdas.data(), 2, nullptr, 0);
  glmsweep_options_add_path(options, 0, 2, lambdas.data(), 1, lambdas.data(), 2);
  const std::vector<std::tuple<const char*, double, double>> splits = {
      {"holdout", 0.3, 1}, {"time_series_folds", 2, 2}, {"loo", 1, 31}, {"folds", 0, 0}};
  for (const auto& [name, value, count] : splits) {
    set(name, {value});
    sweep_anew();
    EXPECT_EQ(number("splits"), count) << name;
  }
  EXPECT_THAT(array("degree"), ::testing::ElementsAre(1, 1, 2));
  const char* warnings = nullptr;
  ASSERT_EQ(glmsweep_result_text(result, "warnings", &warnings), GLMSWEEP_OK);
  EXPECT_THAT(warnings, HasSubstr("there is no validation"));
}

TEST_P(CApi, FitsAndPredictsWithAnExposure) {
  std::vector<double> amounts;
  std::vector<double> years;
  for (const double value : table.y) {
    amounts.push_back(std::abs(value));
    years.push_back(1 + static_cast<double>(years.size() % 3));
  }
  glmsweep_matrix target = y;
  target.data = amounts.data();
  glmsweep_matrix exposure = y;
  exposure.data = years.data();
  glmsweep_dataset_free(data);
  ASSERT_EQ(glmsweep_dataset_create(&x, &target, nullptr, &data), GLMSWEEP_OK);
  ASSERT_EQ(glmsweep_dataset_set_column(data, "offset", &y), GLMSWEEP_OK);
  ASSERT_EQ(glmsweep_dataset_set_column(data, "exposure", &exposure), GLMSWEEP_OK);
  ASSERT_EQ(glmsweep_dataset_set_column(data, "offset", nullptr), GLMSWEEP_OK);
  EXPECT_THAT(refusal(glmsweep_dataset_set_column(data, "time", &y)), HasSubstr("offset strata"));
  glmsweep_options_set_text(options, "family", "tweedie");
  set("tweedie_power", {1.2});
  set("positive", {1});
  set("upper", {0.1, HUGE_VAL});
  set("lambdas", {0.1});
  set("folds", {0});
  sweep_anew();
  const Result expected = sweep({table.x_view(), amounts, {}, {.exposure = years}},
                                {.family = Family::tweedie,
                                 .lambdas = {0.1},
                                 .validation = NoValidation{},
                                 .family_parameters = {.tweedie_power = 1.2},
                                 .lower = {0},
                                 .upper = {0.1, HUGE_VAL}});
  std::vector<double> means(31);
  ASSERT_EQ(glmsweep_predict_with_offset(result, &x, nullptr, &exposure, means.data(), 31),
            GLMSWEEP_OK);
  EXPECT_TRUE(all_close(means, expected.model.predict(table.x_view(), {.exposure = years}), 1e-5));
  EXPECT_THAT(refusal(glmsweep_predict(result, &x, means.data(), 31)), HasSubstr("exposure"));
}

TEST_P(CApi, GivesTheWeightsOfBands) {
  set("bands", {7, 3});
  set("band_samples", {2});
  set("lambdas", {0.1});
  set("folds", {2});
  sweep_anew();
  EXPECT_THAT(array("bands"), ::testing::ElementsAre(3, 7));
  EXPECT_THAT(array("band_weights"),
              ::testing::ElementsAre(0.5, 0.5, ::testing::Gt(0), ::testing::Gt(0)));
}

TEST_P(CApi, AFaultNamesItsCause) {
  const auto number = [&](const char* name, double value) {
    return refusal(glmsweep_options_set_number(options, name, value));
  };
  EXPECT_THAT(number("alpha", 1), ::testing::ContainsRegex("no option \"alpha\".* l1_ratio"));
  EXPECT_THAT(number("folds", 2.5), HasSubstr("whole numbers"));
  EXPECT_THAT(number("seed", NAN), HasSubstr("whole numbers"));
  EXPECT_THAT(number("verify", 2), HasSubstr("0 or 1"));
  EXPECT_THAT(number("solver", 1), HasSubstr("auto or gd"));
  EXPECT_THAT(number("class_weight", 1), HasSubstr("pairs of a label and its weight"));
  EXPECT_THAT(number(nullptr, 1), HasSubstr("name is a null pointer"));
  EXPECT_THAT(refusal(glmsweep_options_set_text(options, "tol", "1e-9")), HasSubstr("one number"));
  EXPECT_THAT(refusal(glmsweep_options_set_list(options, "lambdas", nullptr, 2)),
              HasSubstr("null"));

  glmsweep_dataset* other = data;
  glmsweep_matrix odd = x;
  odd.element = 2;
  EXPECT_THAT(refusal(glmsweep_dataset_create(&odd, &y, nullptr, &other)),
              HasSubstr("element of x"));
  EXPECT_EQ(other, nullptr);
  set("folds", {32});
  EXPECT_THAT(refusal(glmsweep_sweep(data, options, &result)), HasSubstr("32"));
  set("folds", {2});
  glmsweep_options_set_text(options, "device", "cuda:99");
  EXPECT_EQ(glmsweep_sweep(data, options, &result), GLMSWEEP_DEVICE_ERROR);
}

TEST_P(CApi, TheCallbackCancelsAndLeavesTheDatasetUsable) {
  int calls = 0;
  glmsweep_options_set_progress(
      options, [](Index, Index, void* count) { return ++*static_cast<int*>(count) == 2 ? 1 : 0; },
      &calls);
  set("n_lambdas", {3});
  EXPECT_EQ(glmsweep_sweep(data, options, &result), GLMSWEEP_CANCELLED);
  EXPECT_EQ(calls, 2);
  sweep_anew();
  EXPECT_EQ(number("model_converged"), 1);
}

}  // namespace
}  // namespace glmsweep::test
