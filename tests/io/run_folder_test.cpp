#include "host/io/run_folder.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "host/io/formats/npy.hpp"
#include "host/io/input/grid.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

using Json = nlohmann::json;

/// Two features to degree 2, two points, and one split of three rows.
Result example_result() {
  Result result;
  result.points = {{0, 2, 0, 0.1 + 0.2, 1.0 / 3, -std::nan(""), 0.25, 5, 1e-9, true},
                   {0, 2, 0, 0, 2, std::nan(""), 0.125, 5, 0.5, false}};
  result.chosen = {0};
  result.chosen_points = {result.points[0]};
  result.sigma2 = {0.25};
  result.splits = 1;
  result.models = 4;
  result.path.resize(12);
  result.fold_path.resize(12);
  result.folds = {-1, 0, -1};
  result.plan.passes = 10;
  result.seconds = {.sweep = 2, .phases = {{"moments", 1.5}}};
  result.model.terms = {{0}, {1}, {0, 0}, {0, 1}, {1, 1}};
  result.model.coefficients = {1, -2, 3, 4, 5, 6};
  return result;
}

/// One feature, one point, and two repeats of one split of three rows.
Result result_with_outputs(Index outputs) {
  Result result;
  result.points = {{0, 1, 0.5, 2, 3, 4, 5, 6, 0.25, true}};
  result.metric = Metric::mae;
  result.repeats = result.splits = 2;
  result.models = 3 * outputs;
  result.model.terms = {{0}};
  for (Index output = 0; output < outputs; ++output) {
    const auto number = static_cast<double>(output);
    result.chosen.push_back(0);
    result.chosen_points.push_back({0, 1, 0.5, 2, number, 4, 5, 1, number / 8, output == 0});
    result.cv_means.push_back(number);
    result.sigma2.push_back(7);
    result.model.coefficients.insert(result.model.coefficients.end(), {number, 10 + number});
  }
  result.path.resize(outputs * 2);
  result.fold_path.resize(2 * outputs * 2);
  result.folds.resize(6);
  result.predictions.resize(6 * outputs);
  return result;
}

class RunFolder : public FolderTest {
 protected:
  void write_run(const Options& options = {}, const Result& result = example_result(),
                 const std::optional<TestScore>& test = {}) const {
    const InputRequest request{.data = "caf\xe9.csv", .targets = {"y"}};
    Schema schema{{{"=a", 0}, {"b \"c\"", 2}}, {{"y", 1}}, 3, true};
    schema.targets.resize(result.chosen.size(), {"z", 3});
    write_run_folder(
        at("run"),
        run_files({request, schema, {.rows = 3, .file_rows = 3}, options, result, 0.5, test}));
  }

  Json json(const std::string& name) const { return Json::parse(contents("run/" + name)); }
};

TEST_F(RunFolder, ScoresKeepEveryDigit) {
  write_run();
  EXPECT_EQ(contents("run/cv.csv"),
            "path,degree,l1_ratio,lambda,cv_mean,cv_se,train_mean,nonzero,kkt,converged\n"
            "0,2,0,0.30000000000000004,0.3333333333333333,NaN,0.25,5,1e-09,1\n"
            "0,2,0,0,2,NaN,0.125,5,0.5,0\n");
}

TEST_F(RunFolder, NamesAreNeverFormulas) {
  write_run();
  EXPECT_EQ(contents("run/coef.csv"), R"csv(term,coefficient
"(intercept)",1
"'=a",-2
"b ""c""",3
"'=a^2",4
"'=a b ""c""",5
"b ""c""^2",6
)csv");
}

TEST_F(RunFolder, TheModelIsInFormatOne) {
  write_run();
  EXPECT_EQ(json("model.json"), Json::parse(R"({
    "format": "glmsweep-run", "format_version": 1,
    "family": "gaussian", "classes": [], "intercept": true, "degree": 2, "chosen": [0],
    "kkt": 0, "converged": false, "metric": "mse",
    "chosen_points": [{"path": 0, "degree": 2, "l1_ratio": 0, "lambda": 0.30000000000000004,
                       "kkt": 0, "converged": false}],
    "input": {"columns": 3, "named": true, "targets_named": false},
    "targets": [{"name": "y", "kind": "number", "column": 2}],
    "features": [{"name": "=a", "kind": "number", "column": 1},
                 {"name": "b \"c\"", "kind": "number", "column": 3}],
    "terms": ["=a", "b \"c\"", "=a^2", "=a b \"c\"", "b \"c\"^2"],
    "term_factors": [[0], [1], [0, 0], [0, 1], [1, 1]]})"));
  EXPECT_EQ(values_of(read_npy(at("run/coef.npy")).view), (Values{{1, -2, 3, 4, 5, 6}}));
}

TEST_F(RunFolder, TheRunRecordsWhatWasUsed) {
  write_run({.validation = Holdout{0.25}});
  Json run = json("run.json");
  EXPECT_EQ(run["plan"]["passes_per_model"], 2.5);
  EXPECT_EQ(run["seconds"], Json::parse(R"({"read": 0.5, "device_start": 0, "sweep": 2,
                                            "verify": 0, "phases": {"moments": 1.5}})"));
  EXPECT_EQ(run["sigma2"], Json::array({0.25}));
  EXPECT_EQ(run["options"]["validation"]["fraction"], 0.25);
  EXPECT_EQ(run["data"]["file"], "caf\uFFFD.csv");
  EXPECT_TRUE(run.at("verification").is_null());
  const Grid grid = read_grid(write("grid.json", run["options"]["grid"].dump()));
  EXPECT_THAT(grid.paths.at(0).lambdas, ::testing::ElementsAre(0.1 + 0.2, 0));
}

TEST_F(RunFolder, TheSummaryIsUtf8AndNeverReplacesAUsersFile) {
  Result result = example_result();
  result.warnings = {"caf\xe9.csv is odd"};
  write_run({}, result);
  EXPECT_THAT(contents("run/run.txt"), ::testing::StartsWith("data         caf\uFFFD.csv: "));
  EXPECT_THAT(contents("run/run.txt"), ::testing::EndsWith("\nwarning: caf\uFFFD.csv is odd\n"));

  // A run of an earlier release has no such file of its own.
  Json run = json("run.json");
  auto files = run["files"].get<Listing>();
  files.erase("run.txt");
  run["files"] = files;
  write("run/run.json", run.dump());
  EXPECT_THAT(refusal([&] { check_run_folder(at("run"), {}, 1); }), HasSubstr("run.txt"));
  std::filesystem::remove(at("run/run.txt"));
  write_run();
  EXPECT_EQ(json("run.json")["files"].get<Listing>(), list("run"));
}

TEST_F(RunFolder, KeptArraysHaveTheirShapesAndGoWithTheirRun) {
  write_run({.keep_path = true, .keep_folds = true});
  EXPECT_THAT(contents("run/path.npy"), HasSubstr("'shape': (2, 1, 6)"));
  EXPECT_THAT(contents("run/fold_path.npy"), HasSubstr("'shape': (1, 2, 1, 6)"));
  EXPECT_EQ(values_of(read_npy(at("run/folds.npy")).view), (Values{{-1, 0, -1}}));
  EXPECT_EQ(json("run.json")["files"].get<Listing>(), list("run"));
  write_run();
  EXPECT_EQ(list("run"), (Listing{"report.html", "run.txt", "run.json", "model.json", "cv.csv",
                                  "coef.npy", "coef.csv"}));
}

TEST_F(RunFolder, SeveralTargetsAndRepeatsShapeEveryFile) {
  write_run({.keep_path = true, .keep_folds = true, .keep_predictions = true},
            result_with_outputs(4), TestScore{9, 0, false, {1, 2, std::nan(""), 6}});
  EXPECT_THAT(contents("run/coef.npy"), HasSubstr("'shape': (4, 2)"));
  EXPECT_THAT(contents("run/path.npy"), HasSubstr("'shape': (1, 4, 2)"));
  EXPECT_THAT(contents("run/fold_path.npy"), HasSubstr("'shape': (2, 1, 4, 2)"));
  EXPECT_THAT(contents("run/folds.npy"), HasSubstr("'shape': (2, 3)"));
  EXPECT_THAT(contents("run/predictions.npy"), HasSubstr("'shape': (2, 3, 4)"));
  EXPECT_EQ(values_of(read_npy(at("run/cv.npy")).view), (Values{{0, 1, 2, 3}}));
  EXPECT_THAT(contents("run/targets.csv"),
              ::testing::StartsWith("target,point,path,degree,l1_ratio,lambda,cv_mean,cv_se,train_"
                                    "mean,nonzero,kkt,converged,sigma2,test_score\n"
                                    "\"y\",0,0,1,0.5,2,0,4,5,1,0,1,7,1\n"
                                    "\"z\",0,0,1,0.5,2,1,4,5,1,0.125,0,7,2\n"));
  EXPECT_EQ(contents("run/coef.csv"),
            "term,\"y\",\"z\",\"z\",\"z\"\n\"(intercept)\",0,1,2,3\n\"'=a\",10,11,12,13\n");
  EXPECT_EQ(json("model.json")["chosen_points"][3]["lambda"], 2);
  Json run = json("run.json");
  EXPECT_EQ(run["files"].get<Listing>(), list("run"));
  EXPECT_EQ(run["test"]["metric"], "mae");
  EXPECT_EQ(run["test"]["score"], 3);
  EXPECT_EQ(run["test"]["scores"], Json::parse("[1, 2, null, 6]"));
}

TEST_F(RunFolder, SplitsWithoutModelsHaveNoArrayOfThem) {
  Result result = example_result();
  result.fold_path.clear();
  write_run({.keep_folds = true}, result);
  EXPECT_TRUE(list("run").contains("folds.npy"));
  EXPECT_FALSE(list("run").contains("fold_path.npy"));
  EXPECT_EQ(json("run.json")["files"].get<Listing>(), list("run"));
}

TEST_F(RunFolder, ALargeModelHasNoTableOfCoefficients) {
  write_run({}, result_with_outputs(100));
  EXPECT_TRUE(list("run").contains("coef.csv"));
  write_run({}, result_with_outputs(101));
  EXPECT_FALSE(list("run").contains("coef.csv"));
  EXPECT_EQ(json("run.json")["files"].get<Listing>(), list("run"));
}

TEST_F(RunFolder, EachRecordedPathHasTheFactorsThatItRanWith) {
  Result result = example_result();
  result.points = {{0, 1}, {1, 2}, {2, 2}};
  write_run({.penalty_factors = {1, 2},
             .degrees = {2, 1},
             .paths = {{.degree = 2, .penalty_factors = {0, 3}}, {}}},
            result);
  const Grid grid = read_grid(write("grid.json", json("run.json")["options"]["grid"].dump()));
  Values factors;
  for (const Path& path : grid.paths) factors.push_back(path.penalty_factors);
  EXPECT_EQ(factors, (Values{{1, 2}, {0, 3}, {1, 2}}));
}

}  // namespace
}  // namespace glmsweep::io
