#include "host/io/formats/npy.hpp"
#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Not;
using ::testing::Pointwise;
using Json = nlohmann::json;

class Fit : public CommandTest {
 protected:
  void expect_fit(const std::string& options) const {
    const Outcome outcome = fit(options);
    EXPECT_EQ(outcome.status, 0) << options << '\n' << outcome.out << outcome.err;
  }

  void expect_coefficients(const std::string& options, const std::vector<double>& expected) const {
    expect_fit(options);
    EXPECT_THAT(coefficients(), Pointwise(DoubleNear(1e-10), expected)) << options;
  }
};

TEST_F(Fit, WritesTheRunAndSummarisesIt) {
  write_data();
  const Outcome outcome = fit("--target y --drop label --verify");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  for (const char* words : {"60 rows, 2 features", "gaussian (inferred)", "1100 models", "lambda ",
                            " ± ", "training", "sigma²", "kkt", "passed", "cpu", "written to"}) {
    EXPECT_THAT(outcome.out, HasSubstr(words));
  }
  EXPECT_THAT(outcome.err, HasSubstr("1100 of 1100 models"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("\r")));
  EXPECT_EQ(list("run"), (io::Listing{"report.html", "run.json", "model.json", "cv.csv", "coef.npy",
                                      "coef.csv", "run.txt"}));
  const std::vector<double> scores = cv_column("cv_mean");
  EXPECT_EQ(scores.size(), 100U);
  EXPECT_EQ(scores.at(json("model.json")["chosen"][0]),
            *std::min_element(scores.begin(), scores.end()));
  EXPECT_EQ(json("run.json")["verification"]["passed"], true);
}

TEST_F(Fit, ModelOptionsGiveTheClosedForms) {
  // x has mean 2 and variance 4; y has mean 5; their covariance is 8.
  write("data.csv", "x,y\n0,0\n0,2\n4,8\n4,10\n");
  const std::string options = "--target y --folds 0 ";
  expect_coefficients(options + "--lambdas 0", {1, 2});
  EXPECT_NEAR(json("run.json")["sigma2"][0].get<double>(), 1, 1e-10);
  expect_coefficients(options + "--lambdas 1", {3, 1});
  expect_coefficients(options + "--lambdas 1 --no-standardize", {1.8, 1.6});
  expect_coefficients(options + "--lambdas 0 --no-intercept", {0, 2.25});
  write("w.txt", "3\n1\n1\n0\n");
  expect_coefficients(options + "--lambdas 0 --weights w.txt", {0.5, 1.875});
}

TEST_F(Fit, PolynomialTermsAreNamed) {
  write("data.csv", "x,y\n0,1\n1,6\n2,17\n3,34\n");
  expect_coefficients("--target y --folds 0 --lambdas 0 --degree 2", {1, 2, 3});
  EXPECT_EQ(json("model.json")["terms"], Json::array({"x", "x^2"}));
}

TEST_F(Fit, ArraysWithAGridAndFoldIds) {
  io::write_npy(at("X.npy"), std::vector<double>{1, 5, 2, 7, 3, 4}, {6, 1});
  io::write_npy(at("y.npy"), std::vector<double>{0, 1, 1, 0, 0, 1}, {6});
  write("ids.txt", "0\n0\n1\n1\n-1\n-1\n");
  write("grid.json", R"({"family": "gaussian", "paths": [{"lambdas": [0.1, 1, 10]}]})");
  const std::string command =
      "fit --keep path,folds X.npy --y y.npy --fold-ids ids.txt --grid grid.json --out run";
  ASSERT_EQ(run(command).status, 0);
  EXPECT_EQ(json("model.json")["family"], "gaussian");
  EXPECT_THAT(cv_column("lambda"), ElementsAre(10, 1, 0.1));
  EXPECT_THAT(contents("run/path.npy"), HasSubstr("(3, 1, 2)"));
  EXPECT_THAT(contents("run/fold_path.npy"), HasSubstr("(2, 3, 1, 2)"));
  EXPECT_EQ(io::values_of(io::read_npy(at("run/folds.npy")).view),
            (io::Values{{0, 0, 1, 1, -1, -1}}));
  ASSERT_EQ(run(command + " --family binomial").status, 0);
  EXPECT_EQ(json("model.json")["classes"], Json::array({0, 1}));
}

TEST_F(Fit, OptionsReachTheSweep) {
  write_data();
  expect_fit(
      "--target label --features a,b --folds 010 --seed 7 --select 1se --tol 1e-7 "
      "--max-iter 2e4 --solver gd --threads 1 --n-lambdas 3 --lambda-min-ratio 0.01");
  Json record = json("run.json");
  EXPECT_EQ(record["models"], 33);
  EXPECT_EQ(record["plan"]["threads"], 1);
  const Json expected = {{"family", "binomial"}, {"seed", 7},         {"select", "1se"},
                         {"tol", 1e-7},          {"max_iter", 20000}, {"solver", "gd"}};
  for (const auto& item : expected.items()) EXPECT_EQ(record["options"][item.key()], item.value());
  const std::vector<double> lambdas = cv_column("lambda");
  EXPECT_NEAR(lambdas.back() / lambdas.front(), 0.01, 1e-12);
}

TEST_F(Fit, AHoldoutHasNoStandardError) {
  write_data();
  const Outcome outcome = fit("--target y --holdout 0.25 --lambdas 1,0.1");
  EXPECT_THAT(outcome.out, HasSubstr("mse: hold-out "));
  EXPECT_THAT(outcome.out, Not(HasSubstr("±")));
  EXPECT_THAT(contents("run/cv.csv"), HasSubstr(",NaN,"));
}

TEST_F(Fit, QuietHidesProgressButNotWarnings) {
  write_data();
  const Outcome outcome = fit("--target y --folds 0 --lambdas 1,0.1 --quiet");
  std::string warnings;
  const Json record = json("run.json");
  for (const Json& warning : record["warnings"]) {
    warnings += "warning: " + warning.get<std::string>() + '\n';
  }
  EXPECT_NE(warnings, "");
  EXPECT_EQ(outcome.err, warnings);
}

TEST_F(Fit, AModelThatDidNotConvergeIsStillWritten) {
  write("data.csv", "x,y\n1,0\n2,0\n3,1\n4,1\n");
  const Outcome outcome = fit("--target y --folds 0 --lambdas 0");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("NOT CONVERGED"));
  EXPECT_THAT(cv_column("converged"), ElementsAre(0));
}

TEST_F(Fit, AVerificationThatFailsOnAPlateauAdvisesALowerTolerance) {
  // y is all in the slight difference of a and b, so the gradient at zero is tiny.
  write("data.csv", "a,b,y\n1,1.0001,1\n1,0.9999,-1\n-1,-0.9999,1\n-1,-1.0001,-1\n");
  const std::string options = "--target y --family gaussian --folds 0 --lambdas 0 --verify ";
  EXPECT_THAT(fit(options + "--solver gd --tol 1e-3").out, HasSubstr("NOT CONVERGED"));
  // With no penalty and no Hessian, a plateau ten times as flat passes for the optimum.
  write("data.csv", "a,b,y\n1,1.00001,1\n1,0.99999,-1\n-1,-0.99999,1\n-1,-1.00001,-1\n");
  const Outcome outcome = fit(options + "--solver gd --tol 1e-3");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("FAILED"));
  EXPECT_THAT(outcome.err, HasSubstr("a --tol well below"));
  expect_fit(options + "--tol 1e-7");
}

TEST_F(Fit, AFailedRunLeavesTheEarlierOneAlone) {
  write_data();
  expect_fit("--target y --lambdas 1");
  const std::string earlier = contents("run/run.json");
  EXPECT_EQ(fit("--target y --folds 61").status, 2);
  // A limit on the size of files stands in for a full disk.
  const Outcome outcome =
      run("fit data.csv --target y --device cpu --out run", "trap '' XFSZ; ulimit -f 4;");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot write"));
  EXPECT_EQ(contents("run/run.json"), earlier);
  EXPECT_EQ(list(""), (io::Listing{"data.csv", "run", "stdout", "stderr"}));
}

}  // namespace
}  // namespace glmsweep::cli
