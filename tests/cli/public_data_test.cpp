// Public data sets, from the folder that GLMSWEEP_DATA_DIR names.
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

TEST_F(PublicData, TablesAsPublishedAreRead) {
  EXPECT_THAT(run("fit data/esl/prostate.data --target lpsa --drop train --out run").out,
              HasSubstr("97 rows, 8 features (tab-separated, header, row names in column 1)"));
  EXPECT_THAT(run("fit data/wild/winequality-red.csv --target quality --out run").out,
              HasSubstr("1599 rows, 11 features (semicolon-separated, header)"));
  EXPECT_THAT(run("fit data/wild/Auto.csv --target mpg --drop name --out run").err,
              HasSubstr("line 34, column 4 (\"horsepower\"): \"?\" is a missing value"));
}

}  // namespace
}  // namespace glmsweep::cli
