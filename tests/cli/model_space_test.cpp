// Penalties, families, targets and kinds of validation, from the options to the run folder.
#include <algorithm>
#include <cmath>

#include "host/io/formats/npy.hpp"
#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Not;
using ::testing::Pointwise;
using Json = nlohmann::json;

class ModelSpace : public CommandTest {
 protected:
  /// The summary of a fit that must succeed.
  std::string summary_of(const std::string& options) const {
    const Outcome outcome = fit(options);
    EXPECT_EQ(outcome.status, 0) << options << '\n' << outcome.out << outcome.err;
    return outcome.out;
  }

  /// a and b are orthogonal, with mean 0 and variance 1; y = 5 + 3a + b/2, and z = 1 - 2b.
  void write_orthogonal_data() const {
    write("data.csv", "a,b,y,z\n1,1,8.5,-1\n1,-1,7.5,3\n-1,1,2.5,-1\n-1,-1,1.5,3\n");
  }

  io::Values array(const std::string& name) const {
    return io::values_of(io::read_npy(at("run/" + name)).view);
  }
};

TEST_F(ModelSpace, TheLassoThresholdsAndSaysWhatIsLeft) {
  write_orthogonal_data();
  const std::string summary = summary_of("--target y --drop z --folds 0 --lambdas 1 --l1-ratio 1");
  EXPECT_THAT(coefficients(), ElementsAre(DoubleNear(5, 1e-5), DoubleNear(2, 1e-5), 0));
  EXPECT_THAT(summary, HasSubstr("lambda 1, l1-ratio 1"));
  EXPECT_THAT(summary, HasSubstr("1 of 2 coefficients"));
  EXPECT_THAT(summary_of("--target y --drop z --folds 0 --lambdas 1"), Not(HasSubstr("l1-ratio")));
}

TEST_F(ModelSpace, PenaltyFactorsComeByNameByFileOrWithAPath) {
  write_orthogonal_data();
  write("factors.txt", "2\n0\n");
  write("grid.json", R"({"paths": [{"lambdas": [1], "penalty_factors": [2, 0]}]})");
  for (const std::string options :
       {"--lambdas 1 --penalty-factors b=0,a=2", "--lambdas 1 --penalty-factors factors.txt",
        "--grid grid.json --penalty-factors a=7"}) {
    summary_of("--target y --drop z --folds 0 " + options);
    EXPECT_THAT(coefficients(), Pointwise(DoubleNear(1e-5), {5.0, 1.0, 0.5})) << options;
  }
}

TEST_F(ModelSpace, TheRecordedGridRepeatsTheRun) {
  write_data();
  write("grid.json", R"({"paths": [{"degree": 2, "lambdas": [1], "penalty_factors": [0, 3]},
                                   {"l1_ratio": 0.5, "lambdas": [0.1, 0.01]}]})");
  const std::string options = "--target y --drop label --folds 3 --grid grid.json ";
  summary_of(options + "--degree 1,2 --penalty-factors b=0.5");
  const std::vector<double> scores = cv_column("cv_mean");
  write("grid.json", json("run.json")["options"]["grid"].dump());
  summary_of(options);
  EXPECT_THAT(cv_column("cv_mean"), Pointwise(DoubleNear(1e-9), scores));
}

TEST_F(ModelSpace, MultinomialHasAnOutputForEachClass) {
  write("data.csv", "y\n7\n-1\n7\n2\n7\n2\n7\n-1\n7\n2\n");
  const std::string summary = summary_of(
      "--target y --family multinomial --lambdas 1 --folds 2 --tol 1e-10 --test data.csv "
      "--keep path,folds,predictions");
  EXPECT_THAT(summary, HasSubstr("multinomial, 3 classes"));
  EXPECT_EQ(json("model.json")["classes"], Json::array({-1, 2, 7}));
  EXPECT_THAT(contents("run/coef.csv"), ::testing::StartsWith("term,-1,2,7\n"));
  const io::Values intercepts = array("coef.npy");
  EXPECT_NEAR(intercepts.at(2).at(0) - intercepts.at(0).at(0), std::log(0.5 / 0.2), 1e-8);
  const double entropy = -0.2 * std::log(0.2) - 0.3 * std::log(0.3) - 0.5 * std::log(0.5);
  EXPECT_NEAR(json("run.json")["test"]["score"].get<double>(), entropy, 1e-9);
  EXPECT_THAT(contents("run/fold_path.npy"), HasSubstr("(2, 1, 3, 1)"));
  EXPECT_THAT(contents("run/predictions.npy"), HasSubstr("(1, 10, 3)"));
}

TEST_F(ModelSpace, EachTargetIsFittedAsIfAlone) {
  write_data();
  const std::string options = " --features a,b --family gaussian --folds 4 --lambdas 3,0.3,0.03";
  const std::string summary = summary_of("--target label,y" + options);
  EXPECT_THAT(summary, HasSubstr("\"label\", \"y\" (2 targets)"));
  EXPECT_THAT(summary, HasSubstr("mse, mean over targets"));
  const io::Values both = array("coef.npy");
  const io::Values scores = array("cv.npy");
  const double chosen_score = column("run/targets.csv", "cv_mean").at(1);
  summary_of("--target y" + options);
  EXPECT_THAT(both.at(1), Pointwise(DoubleNear(1e-8), coefficients()));
  const std::vector<double> alone = cv_column("cv_mean");
  for (std::size_t k = 0; k < alone.size(); ++k) EXPECT_NEAR(scores.at(k).at(1), alone[k], 1e-8);
  EXPECT_NEAR(chosen_score, *std::min_element(alone.begin(), alone.end()), 1e-8);
}

TEST_F(ModelSpace, ManyTargetsKeepTheSummaryShortAndMayShareAPoint) {
  constexpr Index kRows = 12;
  constexpr Index kTargets = 150;
  std::vector<double> x;
  std::vector<double> y;
  for (Index i = 0; i < kRows; ++i) {
    x.push_back(std::sin(i));
    for (Index t = 0; t < kTargets; ++t) {
      y.push_back(static_cast<double>(t % 3) * x.back() + std::sin(i * i + t));
    }
  }
  io::write_npy(at("data.csv"), x, {kRows, 1});
  io::write_npy(at("y.npy"), y, {kRows, kTargets});
  const std::string options = "--y y.npy --folds 3 --lambdas 100,1,0.01 ";
  const std::string summary = summary_of(options);
  EXPECT_THAT(summary, HasSubstr("lambda 0.01 to 100"));
  EXPECT_LT(summary.size(), 1000U);
  EXPECT_EQ(list("run"), (io::Listing{"report.html", "run.json", "model.json", "cv.csv", "coef.npy",
                                      "cv.npy", "targets.csv", "run.txt"}));
  EXPECT_THAT(summary_of(options + "--select-shared"), HasSubstr("for all targets"));
  const std::vector<double> points = column("run/targets.csv", "point");
  EXPECT_EQ(std::count(points.begin(), points.end(), points.at(0)), kTargets);
}

TEST_F(ModelSpace, GroupsStayTogetherInEveryRepeat) {
  write_data();
  std::string groups;
  for (int i = 0; i < 60; ++i) groups += "site" + std::to_string(i % 10) + '\n';
  write("sites.txt", groups);
  EXPECT_THAT(summary_of("--target y --groups sites.txt --folds 3 --repeats 2 --lambdas 1 "
                         "--keep folds,predictions"),
              HasSubstr("3 folds of 10 groups × 2 repeats"));
  const io::Values folds = array("folds.npy");
  ASSERT_EQ(folds.size(), 2U);
  for (const std::vector<double>& repeat : folds) {
    for (std::size_t i = 10; i < 60; ++i) EXPECT_EQ(repeat.at(i), repeat[i % 10]);
  }
  EXPECT_THAT(contents("run/fold_path.npy"), HasSubstr("(6, 1, 1, 4)"));
  EXPECT_THAT(contents("run/predictions.npy"), HasSubstr("(2, 60, 1)"));
}

TEST_F(ModelSpace, GroupsThatLookAlikeAreNamed) {
  const auto warnings = [&](const std::string& label) {
    write("data.csv", "y,site\n1,New York\n2,Bern\n4," + label + "\n8,Oslo\n");
    return fit("--target y --groups site --folds 2 --lambdas 1 --quiet").err;
  };
  EXPECT_THAT(warnings("new  york."), HasSubstr(R"("New York" and "new  york." look alike)"));
  EXPECT_EQ(warnings("New York"), "");
}

TEST_F(ModelSpace, ATimeSeriesIsScoredOnLaterRows) {
  write("data.csv", "y\n1\n3\n4\n8\n5\n9\n");
  summary_of("--target y --time-series --folds 2 --lambdas 1 --metric mae --keep folds");
  EXPECT_EQ(array("folds.npy"), (io::Values{{-1, -1, 0, 0, 1, 1}}));
  // The earlier rows have the means 2 and 4.
  EXPECT_NEAR(cv_column("cv_mean").at(0), (2 + 6 + 1 + 5) / 4.0, 1e-9);
  EXPECT_EQ(json("run.json")["options"]["metric"], "mae");
}

TEST_F(ModelSpace, LeavingOneOutScoresEachRowByTheOthers) {
  write("data.csv", "x,y\n0,1\n0,2\n0,6\n1,0\n1,4\n");
  EXPECT_THAT(summary_of("--target y --loo --lambdas 0"), HasSubstr("5 left-out rows"));
  EXPECT_NEAR(cv_column("cv_mean").at(0), (9 + 2.25 + 20.25 + 16 + 16) / 5, 1e-9);
  const Outcome outcome = fit("--target y --loo --lambdas 0 --keep folds");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(array("folds.npy"), (io::Values{{0, 1, 2, 3, 4}}));
  EXPECT_FALSE(list("run").contains("fold_path.npy"));
}

TEST_F(ModelSpace, TheTestFileIsScoredForEachTarget) {
  write_orthogonal_data();
  // The predictions are y = 5, 11 and z = 1, 1.
  write("test.csv", "z,b,note,y,a\n4,0,first,6,0\n1,0,second,14,2\n");
  EXPECT_THAT(summary_of("--target y,z --folds 0 --lambdas 0 --metric mae --test test.csv"),
              HasSubstr("mae, mean over targets: 1.75 on 2 rows of test.csv"));
  EXPECT_THAT(json("run.json")["test"]["scores"].get<std::vector<double>>(),
              Pointwise(DoubleNear(1e-9), {2.0, 1.5}));
}

TEST_F(ModelSpace, AnUndefinedTestScoreIsExplained) {
  write_orthogonal_data();
  write("test.csv", "a,b,y,z\n0,0,6,1\n2,0,14,1\n");
  const Outcome outcome = fit("--target y,z --folds 0 --lambdas 0 --metric r2 --test test.csv");
  EXPECT_THAT(outcome.err, HasSubstr("r2 is undefined on the test rows for 1 of 2 targets"));
  EXPECT_NEAR(json("run.json")["test"]["score"].get<double>(), 1 - 10.0 / 32, 1e-9);
}

TEST_F(ModelSpace, SinglePrecisionIsRecordedAndCloseToDouble) {
  write_data();
  const std::string options = "--target label --drop y --lambdas 0.1 --folds 3 --precision ";
  summary_of(options + "double");
  const std::vector<double> exact = coefficients();
  EXPECT_THAT(summary_of(options + "single"), HasSubstr("single precision"));
  EXPECT_EQ(json("run.json")["options"]["precision"], "single");
  EXPECT_THAT(coefficients(), Pointwise(DoubleNear(2e-3), exact));
}

TEST_F(ModelSpace, AFaultyTestFileIsRefusedBeforeTheSweep) {
  write_data();
  write("test.csv", "a,y\n1,2\n");
  const Outcome outcome = fit("--target y --drop label --test test.csv");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, ::testing::StartsWith("error: test.csv: there is no column \"b\""));
}

}  // namespace
}  // namespace glmsweep::cli
