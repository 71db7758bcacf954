// The files, summary and figures of resampling and standard errors, from results filled by hand.
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "host/io/formats/npy.hpp"
#include "host/io/report/summary.hpp"
#include "host/io/run_folder.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

using ::testing::EndsWith;
using ::testing::Not;
using ::testing::StartsWith;

class ResamplingFiles : public FolderTest {
 protected:
  /// A lasso path of two points, of which the second is chosen. The coefficients count up from 1.
  void make_result(Index terms, Index outputs, Index targets) {
    result = {};
    result.points = {{0, 1, 1, 2, 9, 1, 8, 0, 0, true}, {0, 1, 1, 0.5, 3, 1, 2, terms, 0, true}};
    result.chosen.assign(targets, 1);
    result.chosen_points.assign(targets, result.points[1]);
    result.cv_means.resize(2 * targets);
    result.splits = 2;
    result.models = 6 * targets;
    result.term_scales.assign(terms, 1);
    for (Index k = 0; k < outputs * (1 + terms); ++k)
      result.model.coefficients.push_back(static_cast<double>(k + 1));
    schema = {
        {{"=a", 0}, {"<b>", 1}, {"c", 2}}, {{"y", terms}, {"@z", terms + 1}}, terms + 2, true};
    schema.inputs.resize(terms, {"x", 3});
    schema.targets.resize(targets);
    for (Index j = 0; j < terms; ++j) result.model.terms.push_back({j});
  }

  /// Two resamples, with intervals of 1 on each side of the coefficients.
  void add_bootstrap() {
    options.bootstrap = 2;
    Bootstrap bootstrap;
    bootstrap.confidence = 0.9;
    for (const double value : result.model.coefficients) {
      bootstrap.se.push_back(0.5);
      bootstrap.low.push_back(value - 1);
      bootstrap.high.push_back(value + 1);
    }
    bootstrap.coefficients.resize(2 * bootstrap.se.size());
    result.bootstrap = bootstrap;
  }

  void add_inference(std::vector<InferenceRow> rows) {
    options.standard_errors = StandardErrors::robust;
    const auto each = [&](double value) { return std::vector(result.chosen.size(), value); };
    result.inference = Inference{.kind = StandardErrors::robust,
                                 .confidence = 0.95,
                                 .rows = std::move(rows),
                                 .residual_df = 7,
                                 .dispersion = each(1.5),
                                 .log_likelihood = each(-10),
                                 .aic = each(24),
                                 .bic = each(25)};
  }

  /// Writes the run, and keeps its summary by label.
  void write_run() {
    const InputRequest request{.data = "data.csv", .targets = {"y"}};
    const Provenance source{.rows = 9, .file_rows = 9};
    const io::Run run{request, schema, source, options, result};
    write_run_folder(at("run"), run_files(run));
    for (const auto& [label, text] : summarise(run)) summary[label] = text;
  }

  nlohmann::json run_json() const { return nlohmann::json::parse(contents("run/run.json")); }
  std::string page() const { return contents("run/report.html"); }

  Schema schema;
  Options options;
  Result result;
  std::map<std::string, std::string> summary;
};

TEST_F(ResamplingFiles, OneTargetHasItsOwnPValue) {
  make_result(1, 1, 1);
  options.permutations = 3;
  result.permutations = Permutations{{7, 8, 9}, {3}, {0.25}, {0.25}};
  write_run();
  EXPECT_EQ(values_of(read_npy(at("run/permutations.npy")).view), (Values{{7}, {8}, {9}}));
  EXPECT_EQ(run_json()["p_value"], 0.25);
  EXPECT_THAT(contents("run/targets.csv"), HasSubstr(",sigma2,p_value,p_family_wise\n"));
  EXPECT_EQ(summary["p-value"], "0.25, from 3 shuffles of y (none scored as well)");
  EXPECT_THAT(page(), HasSubstr(">observed: 3<"));
}

TEST_F(ResamplingFiles, SeveralTargetsHaveTheLeastFamilyWisePValue) {
  make_result(1, 2, 2);
  options.permutations = 3;
  result.permutations = Permutations{{1, 7, 2, 8, 9, 9}, {3, 4}, {0.75, 0.25}, {1, 0.5}};
  write_run();
  EXPECT_THAT(contents("run/permutations.npy"), HasSubstr("'shape': (3, 2)"));
  EXPECT_EQ(run_json()["p_value"], 0.5);
  EXPECT_THAT(contents("run/targets.csv"), HasSubstr(",0.75,1\n\"'@z\","));
  EXPECT_THAT(contents("run/targets.csv"), EndsWith(",0.25,0.5\n"));
  EXPECT_THAT(summary["p-value"], StartsWith("0.5 for the test that no target is predictable"));
  EXPECT_THAT(page(), HasSubstr(">observed: 4<"));
}

TEST_F(ResamplingFiles, TheMostStableTermsComeFirst) {
  make_result(3, 1, 1);
  options.stability = 4;
  result.stability = Stability{.half_samples = 4,
                               .threshold = 0.75,
                               .frequencies = {0, 0.75, 0, 0.25, 0.5, 0.75},
                               .selected = {0.75, 1.75},
                               .false_selections = {0.375, 1.5},
                               .point = 1,
                               .highest = {0.25, 0.75, 0.75}};
  write_run();
  EXPECT_THAT(contents("run/stability.npy"), HasSubstr("'shape': (2, 3)"));
  EXPECT_EQ(contents("run/stability.csv"), R"(term,frequency,frequency_at_point,stable
"c",0.75,0.75,1
"<b>",0.75,0.5,1
"'=a",0.25,0.25,0
)");
  EXPECT_EQ(run_json()["stability"], nlohmann::json::parse(R"({"half_samples": 4, "threshold": 0.75,
    "point": 1, "stable_terms": 2, "mean_selected": 1.75, "false_selections": 1.5})"));
  EXPECT_THAT(summary["stable"], StartsWith("2 of 3 terms in at least 75% of 4 half-samples"));
  EXPECT_THAT(summary["stable"], EndsWith(R"(at most 1.5 false selections expected: "c", "<b>")"));
  EXPECT_THAT(page(), HasSubstr("Stability paths"));
  EXPECT_THAT(page(), Not(HasSubstr("<b>")));

  result.stability->false_selections[1] = 2;
  write_run();
  EXPECT_THAT(summary["stable"], HasSubstr("too loose a bound"));
}

TEST_F(ResamplingFiles, OneOutputHasJustTheFixedColumns) {
  make_result(2, 1, 1);
  add_bootstrap();
  add_inference({{0, -1, 1, 0.5, 2, 0.05, 0, 2},
                 {0, 0, 2, 1, 2, 0.05, 0, 4},
                 {0, 1, 3, NAN, NAN, NAN, NAN, NAN}});
  write_run();
  EXPECT_THAT(contents("run/bootstrap.npy"), HasSubstr("'shape': (2, 1, 3)"));
  EXPECT_EQ(contents("run/bootstrap.csv"), R"csv(term,coef,se,low,high
"(intercept)",1,0.5,0,2
"'=a",2,0.5,1,3
"<b>",3,0.5,2,4
)csv");
  EXPECT_EQ(contents("run/inference.csv"), R"csv(term,coef,se,statistic,p,low,high
"(intercept)",1,0.5,2,0.05,0,2
"'=a",2,1,2,0.05,0,4
"<b>",3,NaN,NaN,NaN,NaN,NaN
)csv");
  EXPECT_EQ(run_json()["aic"], 24);
  EXPECT_EQ(run_json()["inference"]["kind"], "robust");
  EXPECT_EQ(summary["likelihood"], "AIC 24, BIC 25, log-likelihood -10, dispersion 1.5");
  EXPECT_THAT(page(), HasSubstr("90% percentile intervals from 2 resamples"));
  EXPECT_THAT(page(), HasSubstr("95% intervals from robust standard errors"));
  EXPECT_THAT(page(), Not(::testing::ContainsRegex("<b>|nan")));
}

TEST_F(ResamplingFiles, AModelWithNoInterceptHasNoIntervalForOne) {
  make_result(1, 1, 1);
  result.model.family = Family::cox;
  add_bootstrap();
  write_run();
  EXPECT_EQ(contents("run/bootstrap.csv"), "term,coef,se,low,high\n\"'=a\",2,0.5,1,3\n");
  EXPECT_THAT(contents("run/run.txt"), Not(HasSubstr("intercept")));
}

TEST_F(ResamplingFiles, ALastColumnNamesTheTargetOrTheClass) {
  make_result(1, 2, 2);
  add_bootstrap();
  add_inference({{1, 0, 4, 1, 4, 0, 2, 6}});
  write_run();
  EXPECT_THAT(contents("run/bootstrap.csv"), StartsWith("term,coef,se,low,high,target\n"));
  EXPECT_THAT(contents("run/bootstrap.csv"), EndsWith("\n\"'=a\",4,0.5,3,5,\"'@z\"\n"));
  EXPECT_EQ(run_json()["bic"], nlohmann::json::array({25, 25}));

  options = {};
  make_result(1, 3, 1);
  result.model.family = Family::multinomial;
  result.model.classes = {0, 1, 2};
  schema.targets[0].levels = {"high", "low", "none"};
  add_inference({{2, 0, 4, 1, 4, 0, 2, 6}});
  write_run();
  EXPECT_EQ(contents("run/inference.csv"),
            "term,coef,se,statistic,p,low,high,class\n\"'=a\",4,1,4,0,2,6,\"none\"\n");
  EXPECT_THAT(page(), HasSubstr("for each class against class high"));
}

TEST_F(ResamplingFiles, NestedValidationListsEachFoldsChoice) {
  make_result(1, 1, 1);
  options.nested = 2;
  result.nested = Nested{.chosen = result.points,
                         .target_scores = {4, 6},
                         .scores = {4, 6},
                         .mean = 5,
                         .se = 1,
                         .folds = {}};
  write_run();
  EXPECT_EQ(run_json()["nested"], nlohmann::json::parse(R"({"scores": [4, 6], "mean": 5, "se": 1,
    "points": [
      {"fold": 0, "target": 0, "path": 0, "degree": 1, "l1_ratio": 1, "lambda": 2, "score": 4},
      {"fold": 1, "target": 0, "path": 0, "degree": 1, "l1_ratio": 1, "lambda": 0.5, "score": 6}]})"));
  EXPECT_THAT(summary["nested"], StartsWith("mse: 5 ± 1 on 2 outer folds"));
  EXPECT_THAT(page(), HasSubstr("Nested validation"));
}

TEST_F(ResamplingFiles, TheyGoWithTheirRunAndNeverReplaceAUsersFile) {
  make_result(1, 1, 1);
  write_run();
  const Listing plain = list("run");
  const Options asks_for_all{.permutations = 1,
                             .stability = 2,
                             .bootstrap = 2,
                             .standard_errors = StandardErrors::classical};
  for (const std::string name :
       {"permutations.npy", "targets.csv", "stability.npy", "stability.csv", "bootstrap.npy",
        "bootstrap.csv", "inference.csv"}) {
    write("run/" + name, "mine");
    EXPECT_THAT(refusal([&] { check_run_folder(at("run"), asks_for_all, 1); }), HasSubstr(name));
    std::filesystem::remove(at("run/" + name));
  }
  add_bootstrap();
  write_run();
  EXPECT_EQ(list("run").size(), plain.size() + 2);
  options = {};
  result.bootstrap.reset();
  write_run();
  EXPECT_EQ(list("run"), plain);
  EXPECT_TRUE(run_json().at("p_value").is_null());
}

TEST_F(ResamplingFiles, AWideModelHasASmallSummaryAndReport) {
  constexpr Index kTerms = 3000;
  make_result(kTerms, 1, 1);
  add_bootstrap();
  add_inference(std::vector(kTerms, InferenceRow{0, 5, 1, 1, 1, 0.3, -1, 3}));
  result.stability =
      Stability{2, 0.75, std::vector(2 * kTerms, 1.0), {1, 1}, {1, 1}, 1, std::vector(kTerms, 1.0)};
  write_run();
  EXPECT_THAT(summary["stable"], EndsWith("and 2990 more in stability.csv"));
  EXPECT_LT(page().size(), 50'000U);
}

}  // namespace
}  // namespace glmsweep::io
