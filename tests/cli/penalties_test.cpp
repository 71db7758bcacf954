// Bounds, groups, bands and class weights, from the command line to the run folder.
#include <cmath>

#include "host/io/formats/npy.hpp"
#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

using Penalties = CommandTest;

TEST_F(Penalties, BoundsHoldAndAreRecorded) {
  write_data();
  const std::string options = "--target y --drop label --lambdas 0.01 --folds 0 ";
  EXPECT_THAT(fit(options + "--positive --upper a=1.5").out,
              HasSubstr("2 of 2 bounded coefficients at a bound"));
  EXPECT_NEAR(coefficients()[1], 1.5, 1e-12);
  EXPECT_EQ(coefficients()[2], 0);
  EXPECT_EQ(json("run.json")["options"]["upper"], nlohmann::json::array({1.5, nullptr}));
  ASSERT_EQ(fit(options + "--lower -0.5").status, 0);
  EXPECT_NEAR(coefficients()[2], -0.5, 1e-12);
  EXPECT_THAT(fit(options + "--positive --lower 1").err, HasSubstr("--lower excludes --positive"));
}

TEST_F(Penalties, TheIndicatorsOfATextColumnEnterTogether) {
  write("data.csv", "site,x,y\na,1,0\nb,2,0.1\nc,1,5\na,2,0.1\nb,1,0.1\nc,2,5\n");
  const std::string options = "--target y --l1-ratio 1 --lambdas 0.5 --folds 0";
  ASSERT_EQ(fit(options).status, 0);
  EXPECT_EQ(coefficients()[1], 0);
  EXPECT_THAT(fit(options + " --feature-groups categories").out,
              HasSubstr("1 of 2 feature groups in the model"));
  EXPECT_NE(coefficients()[1], 0);
  EXPECT_THAT(fit(options + " --feature-groups site").err,
              HasSubstr("--feature-groups: \"site\" is neither categories nor a file"));
}

TEST_F(Penalties, AFeatureEntersForAllClassesOrNone) {
  write("data.csv", "x,y\n0,a\n1,a\n1,b\n2,b\n2,c\n3,c\n1.5,c\n");
  const std::string options = "--target y --l1-ratio 1 --lambdas 0.05 --folds 0";
  ASSERT_EQ(fit(options + " --group-classes").status, 0);
  EXPECT_THAT(cv_column("nonzero"), ::testing::ElementsAre(3));
}

TEST_F(Penalties, EachTargetHasItsChosenBandWeights) {
  write_data();
  write("bands.txt", "sight\n<b>&\n");
  write("grid.json", R"({"paths": [{"lambdas": [3, 1]}, {"lambdas": [2], "degree": 1}]})");
  const std::string options = " --features a,b --bands bands.txt --band-samples 4 --folds 3 ";
  const Outcome outcome = fit("--target y,label" + options + "--grid grid.json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const io::Values weights = io::values_of(io::read_npy(at("run/band_weights.npy")).view);
  ASSERT_EQ(weights.size(), 8U);
  const std::vector<double> paths = column("run/targets.csv", "path");
  EXPECT_THAT(column("run/targets.csv", "band_sight"),
              ::testing::ElementsAre(weights.at(std::lround(paths[0]))[1],
                                     weights.at(std::lround(paths[1]))[1]));
  EXPECT_THAT(contents("run/report.html"), HasSubstr("<td>&#60;b&#62;"));
  EXPECT_THAT(contents("run/report.html"), ::testing::Not(HasSubstr("<b>")));

  // The recorded grid repeats the run, beside the same --bands.
  const std::vector<double> scores = cv_column("cv_mean");
  write("grid.json", json("run.json")["options"]["grid"].dump());
  ASSERT_EQ(fit("--target y,label" + options + "--grid grid.json").status, 0);
  EXPECT_EQ(cv_column("cv_mean"), scores);

  EXPECT_THAT(fit("--target y" + options + "--lambdas 1").out, HasSubstr("for \"sight\""));
  EXPECT_EQ(column("run/targets.csv", "band_sight").size(), 1U);
}

TEST_F(Penalties, ClassWeightsGoByTheLabelsOfTheData) {
  write("data.csv", "x,y\n0,no\n0,no\n0,yes\n1,no\n1,no\n1,yes\n");
  const std::string options = "--target y --lambdas 1 --folds 0 --tol 1e-9 --class-weight ";
  ASSERT_EQ(fit(options + "yes=6").status, 0);
  EXPECT_NEAR(coefficients()[0], std::log(3), 1e-6);
  EXPECT_EQ(json("run.json")["options"]["class_weight"]["yes"], 6);
  ASSERT_EQ(fit(options + "balanced").status, 0);
  EXPECT_NEAR(coefficients()[0], 0, 1e-6);
  EXPECT_THAT(fit(options + "maybe=2").err, HasSubstr("which has \"no\", \"yes\""));
  EXPECT_THAT(fit(options + "no=0").err, HasSubstr("needs a number above 0"));
  EXPECT_THAT(fit(options + "no=1,no=2").err, HasSubstr("given twice"));
}

}  // namespace
}  // namespace glmsweep::cli
