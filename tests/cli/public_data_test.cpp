// Public data sets, from the folder that GLMSWEEP_DATA_DIR names.
#include <fmt/format.h>

#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

class PublicData : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    const char* data = std::getenv("GLMSWEEP_DATA_DIR");
    if (data != nullptr && std::filesystem::is_directory(data)) {
      std::filesystem::create_directory_symlink(std::filesystem::absolute(data), at("data"));
      return;
    }
    ASSERT_EQ(std::getenv("GLMSWEEP_REQUIRE_DATA"), nullptr) << "GLMSWEEP_DATA_DIR is not a folder";
    GTEST_SKIP() << "set GLMSWEEP_DATA_DIR to run this test";
  }
};

TEST_F(PublicData, SpambaseSweepsAndVerifies) {
  const Outcome outcome = run("fit data/esl/spambase.data --target 58 --verify --out run");
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("4601 rows, 57 features"));
  EXPECT_THAT(outcome.out, HasSubstr("binomial (inferred)"));
  EXPECT_EQ(json("run.json")["models"], 1100);
  EXPECT_EQ(json("run.json")["verification"]["passed"], true);
  EXPECT_THAT(cv_column("converged"), ::testing::Each(1));
  // The class shares alone score 0.67.
  EXPECT_LT(cv_column("cv_mean").at(json("model.json")["chosen"][0]), 0.26);
}

TEST_F(PublicData, LeastSquaresGivesBurkardtsCoefficients) {
  ASSERT_EQ(run("fit data/burkardt/x20.csv --target 5 --lambdas 0 --out run").status, 0);
  const std::vector<double> published = {-13.96310, 0.09829, 1.14838, 1.85786, 0.04817};
  EXPECT_THAT(coefficients(), ::testing::Pointwise(::testing::DoubleNear(5e-6), published));
}

TEST_F(PublicData, FilesAsPeopleHaveThemFitAndPredict) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"wild/Auto.csv", "--target mpg --drop name", "392 rows, 7 features"},
      {"wild/Heart.csv", "--target AHD", "297 rows, 16 features"},
      {"wild/Hitters.csv", "--target salary", "263 rows, 19 features"},
      {"wild/golub.csv", "--target 3052", "38 rows, 3051 features"},
      {"wild/heart_scale", "", "270 rows, 13 features"},
      {"wild/insurance.csv", "--target charges", "1338 rows, 8 features"},
      {"wild/titanic.csv", "--target Survived --drop Name,Ticket,Cabin", "712 rows, 9 features"},
      {"wild/winequality-red.csv", "--target quality", "1599 rows, 11 features"},
      {"esl/SAheart.data", "--target chd", "462 rows, 9 features"},
      {"esl/prostate.data", "--target lpsa --drop train", "97 rows, 8 features"}};
  for (const auto& [file, options, shape] : cases) {
    const Outcome fitted = run(
        fmt::format("fit data/{} {} --drop-na --lambdas 1,0.1 --folds 3 --out run", file, options));
    ASSERT_EQ(fitted.status, 0) << file << fitted.err;
    EXPECT_THAT(fitted.out, HasSubstr(shape));
    // On its own rows, the saved model scores what the sweep measured.
    const double training = cv_column("train_mean").at(json("model.json")["chosen"][0]);
    EXPECT_THAT(run(fmt::format("predict run data/{} --drop-na --out p.csv", file)).out,
                HasSubstr(fmt::format(" {:.6g}, ", training)));
  }
}

TEST_F(PublicData, TheSimplestPolynomialOfHorsepowerIsTheBooksQuadratic) {
  const std::string fit =
      "fit data/wild/Auto.csv --target mpg --features horsepower --drop-na "
      "--degree 1-10 --lambdas 0 --out run --select ";
  EXPECT_THAT(run(fit + "simplest").out, HasSubstr("lambda 0, degree 2 (by simplest)"));
  const Outcome one_se = run(fit + "1se");
  EXPECT_THAT(one_se.out, HasSubstr("degree 7 (by 1se); --select simplest"));
  EXPECT_THAT(one_se.err, HasSubstr("degree 2 is within one standard error too"));
}

TEST_F(PublicData, ATextFeatureGivesTheBooksCoefficient) {
  // Table 4.3 of The Elements of Statistical Learning.
  ASSERT_EQ(run("fit data/esl/SAheart.data --target chd --features tobacco,ldl,famhist,age "
                "--lambdas 0 --folds 0 --out run")
                .status,
            0);
  const std::vector<double> published = {-4.204, 0.081, 0.168, 0.924, 0.044};
  EXPECT_THAT(coefficients(), ::testing::Pointwise(::testing::DoubleNear(5e-4), published));
}

}  // namespace
}  // namespace glmsweep::cli
