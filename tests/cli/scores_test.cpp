// Several metrics, a validation set and the simplest point, from the command.
#include "glmsweep/result.hpp"
#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

using Scores = CommandTest;

TEST_F(Scores, EachFurtherMetricAddsAColumnAndTheSummaryHasTheAccuracy) {
  write_data();
  const std::string options = "--target label --drop y --lambdas 1,0.1 --folds 3 ";
  ASSERT_EQ(fit(options + "--metric balanced-error").status, 0);
  const std::vector<double> alone = cv_column("cv_mean");
  const double accuracy = json("run.json")["accuracy"];

  const Outcome outcome = fit(options + "--metric balanced-error,error,auc --test data.csv");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(cv_column("cv_mean"), alone);
  const size_t chosen = json("model.json")["chosen"][0];
  EXPECT_DOUBLE_EQ(accuracy, 1 - cv_column("cv_error").at(chosen));
  EXPECT_GT(cv_column("cv_auc").at(chosen), 0.6);
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("auc: CV 0.[0-9]+ ± .*\naccuracy     CV 0\\."));
  const nlohmann::json test = json("run.json")["test"];
  EXPECT_DOUBLE_EQ(test["accuracy"], 1 - test["other_scores"]["error"].get<double>());
  EXPECT_THAT(fit(options + "--metric auc,accuracy").err,
              HasSubstr("no metric \"accuracy\"; use mse"));
}

TEST_F(Scores, AValidationFileScoresAsATestFileDoesAtTheChosenPoint) {
  write_data();
  ASSERT_EQ(shell("head -21 data.csv > held.csv && sed -i 2,21d data.csv").status, 0);
  const std::string options = "--target y --drop label --lambdas 1,0.1 --validation held.csv ";
  const Outcome outcome = fit(options + "--test held.csv");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              HasSubstr("2 models = 2 points × the full fit, scored on 20 rows of held.csv"));
  EXPECT_NEAR(std::ranges::min(cv_column("cv_mean")), json("run.json")["test"]["score"], 1e-12);
  EXPECT_EQ(json("run.json")["options"]["validation"]["kind"], "fixed");
  for (const char* other :
       {"--folds 3", "--select simplest", "--repeats 2", "--keep predictions"}) {
    const Outcome refused = fit(options + other);
    EXPECT_EQ(refused.status, 2) << other;
    EXPECT_THAT(refused.err, HasSubstr("--validation")) << other;
  }
}

TEST_F(Scores, AModelThatTheLibrarySavedPredictsColumnsByPosition) {
  const Model model{.features = 2,
                    .terms = {{0}, {0, 1}},
                    .classes = {},
                    .coefficients = {1, 2, 10},
                    .converged = true};
  model.save(at("saved"));
  write("new.csv", "1,2\n3,0\n");
  const Outcome outcome = run("predict saved new.csv --out -");
  EXPECT_EQ(outcome.out, "prediction\n23\n7\n") << outcome.err;
}

}  // namespace
}  // namespace glmsweep::cli
