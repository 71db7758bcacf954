// The families beyond linear and logistic, with their offsets, exposures and strata.
#include <cmath>

#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

class Families : public CommandTest {
 protected:
  /// The north has 1 claim a year, and the south 3.
  void write_policies() const {
    write("data.csv", "site,years,claims\nnorth,1,2\nnorth,3,2\nsouth,0.5,2\nsouth,1.5,4\n");
  }

  /// Within each site, the partial likelihood is largest at a hazard ratio of 1 / sqrt(2).
  void write_trial() const {
    write("data.csv",
          "drug,site,days,died\n1,a,1,TRUE\n0,a,2,TRUE\n1,a,3,FALSE\n"
          "1,b,11,TRUE\n0,b,12,TRUE\n1,b,13,FALSE\n");
  }

  Outcome fit_exactly(const std::string& options) const {
    return fit(options + " --lambdas 0 --folds 0 --tol 1e-9");
  }

  Outcome predict(const std::string& rows, const std::string& options = "") const {
    write("new.csv", rows);
    return run("predict run new.csv --out out.csv " + options);
  }

  void expect_predictions(const Outcome& outcome, const std::vector<double>& expected) const {
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(column("out.csv", "prediction"),
                ::testing::Pointwise(::testing::DoubleNear(1e-6), expected));
  }

  static std::string refusal(const Outcome& outcome) {
    return outcome.status == 2 ? outcome.err : "(not refused)";
  }
};

TEST_F(Families, PredictFindsTheExposureWhereTheFitHadIt) {
  write_policies();
  const Outcome outcome = fit_exactly("--target claims --family poisson --exposure years");
  EXPECT_THAT(outcome.out, HasSubstr("\"claims\", exposure from years"));
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("1.0986 +3 .* site=south"));
  EXPECT_THAT(contents("run/report.html"), HasSubstr("multiplies the mean"));
  EXPECT_EQ(json("model.json")["terms"], nlohmann::json::array({"site=south"}));
  EXPECT_EQ(json("model.json")["has_exposure"], true);
  EXPECT_EQ(json("run.json")["data"]["exposure"], "years");

  expect_predictions(predict("YEARS,site\n2,south\n5,north\n"), {6, 5});
  expect_predictions(predict("south,2\nnorth,5\n", "--header no"), {6, 5});
  expect_predictions(predict("site,span\nsouth,4\n", "--exposure span"), {12});
  write("span.txt", "0.5\n");
  expect_predictions(predict("site,years\nsouth,4\n", "--exposure span.txt"), {1.5});
  EXPECT_THAT(refusal(predict("site\nsouth\n")), HasSubstr("\"years\", or give --exposure"));
  EXPECT_THAT(refusal(predict("site,years\nsouth,1\nsouth,0\n")), HasSubstr("exposure of row 2"));
  EXPECT_THAT(refusal(predict("site,years\nsouth,1\n", "--offset years")), HasSubstr("no offset"));
  EXPECT_THAT(refusal(predict("site\nsouth\n", "--exposure site")), HasSubstr("another role"));
}

TEST_F(Families, AnOffsetFromAFileIsNeededForTheTestRowsToo) {
  write("data.csv", "x,y\n0,11\n1,23\n2,35\n");
  write("offset.txt", "10\n20\n30\n");
  const std::string options = "--target y --offset offset.txt --test data.csv";
  EXPECT_THAT(refusal(fit_exactly(options)), HasSubstr("give --test-offset"));
  ASSERT_EQ(fit_exactly(options + " --test-offset offset.txt").status, 0);
  EXPECT_LT(json("run.json")["test"]["score"], 1e-12);
  // A reader of formats 1 and 2 would leave the offset out.
  EXPECT_EQ(json("model.json")["format_version"], 3);
  expect_predictions(predict("x,base\n3,100\n", "--offset base"), {107});
}

TEST_F(Families, TheWeightsMayBeTheExposure) {
  write_policies();
  const std::string options = "--target claims --family poisson --exposure years ";
  ASSERT_EQ(fit_exactly(options + "--weights years").status, 0);
  const Outcome outcome = predict("site,years,claims\nnorth,10,8\n");
  expect_predictions(outcome, {8});
  EXPECT_THAT(outcome.out, HasSubstr("1 weighted row"));
  EXPECT_THAT(refusal(predict("site,years,claims\nnorth,NA,8\n")), HasSubstr("missing value"));
  EXPECT_THAT(refusal(fit_exactly(options + "--offset years")), HasSubstr("already given"));
  EXPECT_THAT(refusal(fit_exactly(options + "--features years")), HasSubstr("already given"));
}

TEST_F(Families, ATargetOutOfRangeIsPredictedButNotScored) {
  write_policies();
  write("test.csv", "site,claims\nsouth,3\nnorth,0\n");
  const std::string options = "--target claims --features site --family gamma";
  EXPECT_THAT(refusal(fit_exactly(options + " --test test.csv")), HasSubstr("row 2 has 0"));
  ASSERT_EQ(fit_exactly(options).status, 0);
  const Outcome outcome = predict(contents("test.csv"));
  expect_predictions(outcome, {3, 2});
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("deviance .* on 1 row"));
  EXPECT_THAT(outcome.err, HasSubstr("needs a target above 0; the score leaves out 1"));
}

TEST_F(Families, AFaultNamesTheRowOfTheFileAlthoughRowsWereDropped) {
  write("data.csv", "x,years,y\nNA,1,1\n1,1,2\n2,0,3\n3,1,-1\n");
  const std::string options = "--target y --family poisson --drop-na";
  EXPECT_THAT(refusal(fit_exactly(options)), HasSubstr("y is -1 at row 4, but"));
  EXPECT_THAT(refusal(fit_exactly(options + " --exposure years")), HasSubstr("of row 3 is 0"));
}

TEST_F(Families, AParameterComesFromItsOptionOrTheGridAndIsSaved) {
  write_policies();
  write("grid.json", R"({"family": "negative-binomial", "theta": 2, "paths": [{"lambdas": [1]}]})");
  const std::string options = "--target claims,years --folds 0 --grid grid.json ";
  ASSERT_EQ(fit(options + "--test data.csv").status, 0);
  EXPECT_EQ(json("run.json")["options"]["grid"]["theta"], 2);
  EXPECT_THAT(contents("run/targets.csv"), HasSubstr(",1,NaN,"));
  const double score = json("run.json")["test"]["score"];
  const std::string printed = predict(contents("data.csv")).out;
  EXPECT_NEAR(std::stod(printed.substr(printed.find("deviance") + 8)), score, 1e-5);

  EXPECT_THAT(fit(options + "--theta 5").out, HasSubstr("negative-binomial, theta 5"));
  EXPECT_EQ(json("model.json")["theta"], 5);
  EXPECT_THAT(refusal(fit(options + "--tweedie-power 1.2")), HasSubstr("for --family tweedie"));
  EXPECT_THAT(refusal(fit("--target claims --family negative-binomial")), HasSubstr("--theta T"));
  EXPECT_THAT(refusal(fit("--target claims --ties efron")), HasSubstr("--ties is only for"));
}

TEST_F(Families, ATimeAndItsEventAreOneTarget) {
  write_trial();
  const Outcome outcome = fit_exactly("--target days,died --family cox --strata site");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("cox, ties efron"));
  EXPECT_EQ(json("model.json")["intercept"], false);
  EXPECT_EQ(json("run.json")["data"]["targets"], 1);
  EXPECT_FALSE(list("run").contains("targets.csv"));
  expect_predictions(predict("drug\n1\n0\n"), {std::sqrt(0.5), 1});
  EXPECT_THAT(predict(contents("data.csv")).out, HasSubstr("cindex 0.5 on 6 rows\n"));
  const Outcome pooled = predict("drug,days,died\n0,1,yes\n1,2,no\n1,3,lost\n");
  EXPECT_THAT(pooled.out, HasSubstr("cindex 1 on 2 rows"));
  EXPECT_THAT(pooled.err, HasSubstr("takes all rows as one"));
  EXPECT_THAT(predict("drug,site,days,died\n0,c,1,1\n1,c,2,0\n1,,0.5,1\n").out,
              HasSubstr("cindex 1 on 2 rows"));
}

TEST_F(Families, SurvivalTargetsMayBeAFileAndStrataTheGroups) {
  write_trial();
  write("y.csv", "1,true\n2,true\n3,false\n11,true\n12,true\n13,false\n");
  const Outcome outcome =
      fit("--y y.csv --features drug --family cox --strata site --groups site --folds 2 "
          "--lambdas 0 --metric cindex");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(cv_column("cv_mean"), ::testing::ElementsAre(0.5));
  EXPECT_EQ(json("model.json")["targets"][1]["name"], "event");
  EXPECT_THAT(refusal(fit("--target days --family cox")), HasSubstr("the time and then the event"));
  EXPECT_THAT(refusal(fit("--target days,site --family cox")), HasSubstr("the event is \"a\""));
}

}  // namespace
}  // namespace glmsweep::cli
