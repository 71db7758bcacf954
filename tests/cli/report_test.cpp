// What a user sees of a fit: the terminal and report.html.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/io/formats/npy.hpp"
#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

using ::testing::ContainsRegex;
using ::testing::Not;

class Report : public CommandTest {
 protected:
  std::string page(const std::string& options) const {
    const Outcome outcome = fit(options);
    EXPECT_EQ(outcome.status, 0) << options << outcome.err;
    std::string text = contents("run/report.html");
    for (const char* word : {"nan", "inf,", "inf\"", "<script", "http:", "https:", "src="}) {
      EXPECT_THAT(text, Not(HasSubstr(word))) << options;
    }
    return text;
  }
};

TEST_F(Report, HasTheFiguresThatSuitTheRun) {
  write_data();
  const std::string one = page("--target y --drop label");
  for (const char* words : {"Training and validation", "Coefficient paths", "Largest coefficients",
                            "Convergence", "Observed and predicted", "Residuals", "Time by phase",
                            "<polygon class=\"band\" points="}) {
    EXPECT_THAT(one, HasSubstr(words));
  }
  EXPECT_THAT(one, Not(ContainsRegex("The grid|The chosen|by degree|Confusion|ROC")));
  EXPECT_THAT(page("--target y --l1-ratio 0,1 --degree 1,2"), HasSubstr("degree 2, l1-ratio 1"));
  EXPECT_THAT(page("--target label --features a,b --lambdas 1 --test data.csv"),
              ContainsRegex("Confusion matrix.*60 test rows.*ROC curve"));
}

TEST_F(Report, ShowsHowTheTargetsScoredAndWhatTheyChose) {
  write_data();
  const std::string text = page("--target y,label,a --lambdas 1e3,0.01 --degree 1,2 --folds 3");
  std::vector<double> scores = column("run/targets.csv", "cv_mean");
  std::ranges::sort(scores);
  EXPECT_THAT(text, HasSubstr(fmt::format(">median: {:.4g}<", scores[1])));
  EXPECT_THAT(text, HasSubstr(fmt::format("from {:.4g} to {:.4g}.", scores[0], scores[2])));
  for (const auto& [name, title] :
       {std::pair("lambda", "The chosen λ"), {"degree", "The chosen degree"}}) {
    const std::vector<double> chosen = column("run/targets.csv", name);
    const size_t start = text.find(title);
    ASSERT_NE(start, std::string::npos) << title;
    EXPECT_THAT(text.substr(start, text.find("</figure>", start) - start),
                HasSubstr(fmt::format("<title>{} target", std::ranges::count(chosen, chosen[0]))));
  }
}

TEST_F(Report, PutsTheDegreeOnTheAxisWhenThatVaries) {
  write_data();
  const std::string text = page("--target y --features a,b --lambdas 0 --degree 1,2,5");
  const int degree = json("model.json")["chosen_points"][0]["degree"];
  EXPECT_THAT(text, HasSubstr(">degree</text>"));
  EXPECT_THAT(text, HasSubstr(fmt::format(">min: {}<", degree)));
  EXPECT_THAT(text, Not(ContainsRegex("by λ|by path|The grid")));
}

TEST_F(Report, ResidualsFollowTheRowsThatWereKept) {
  // Leaving one of 1, 2 and 6 out predicts it as 4, 3.5 and 1.5. Their residuals have the mean 0.
  write("data.csv", "x,y\n0,1\nNA,100\n0,2\n0,6\n");
  const std::string text = page("--target y --drop-na --folds 3 --lambdas 1 --keep predictions");
  EXPECT_THAT(text, HasSubstr("out-of-fold predictions for 3 held-out rows"));
  EXPECT_THAT(text, ContainsRegex("<title>(-?0|[-0-9.]+e-1[0-9]) at 3</title>"));
}

TEST_F(Report, MarksThePointsThatTheRulesChoose) {
  write_data();
  for (const std::string options : {"--target y --metric r2", "--target label --metric error"}) {
    for (const std::string rule : {"min", "1se"}) {
      const std::string text = page(fmt::format("{} --features a,b --select {}", options, rule));
      const double lambda = json("model.json")["chosen_points"][0]["lambda"];
      EXPECT_THAT(text, HasSubstr(fmt::format(">{}: λ {:.3g}<", rule, lambda))) << options;
    }
  }
}

TEST_F(Report, DrawsOddGridsToo) {
  write_data();
  for (const std::string options :
       {"--lambdas 0,1 --folds 0", "--lambdas 0 --degree 1,2,3", "--holdout 0.3",
        "--lambdas 1 --l1-ratio 0,1", "--lambdas 0,1e-300,1e300", "--lambdas 1e9,1e8 --l1-ratio 1",
        "--loo"}) {
    EXPECT_THAT(page("--target y " + options), HasSubstr("<circle class=\"ring\"")) << options;
  }
  for (const std::string options :
       {"--lambdas 0 --folds 0", "--lambdas 1e9 --l1-ratio 1", "--drop a,b,label"})
    EXPECT_THAT(page("--target y " + options), HasSubstr("Residuals")) << options;
}

TEST_F(Report, NamesStayText) {
  write("data.csv", "<b>&\x1b,c,y\n1,\"\"\"><i>\",<u>\n2,!,<u>\n3,\"\"\"><i>\",v\n2,!,v\n4,!,v\n");
  const std::string text = page("--target y --folds 0 --lambdas 1,0.1");
  EXPECT_THAT(text, HasSubstr("&#60;b&#62;&#38;"));
  EXPECT_THAT(text + contents("stdout"), Not(HasSubstr("\x1b")));
  EXPECT_THAT(text, Not(ContainsRegex("<[biu]>")));
}

TEST_F(Report, StaysSmallForAHugeRun) {
  std::vector<double> values(size_t{40} * 60);
  for (size_t k = 0; k < values.size(); ++k) values[k] = std::sin(static_cast<double>(k * k));
  io::write_npy(at("data.csv"), values, {40, 60});
  std::string ratios = "0";
  for (int k = 1; k < 30; ++k) ratios += fmt::format(",{}", k / 30.0);
  EXPECT_LT(
      page("--target 1,2 --features 3,4,5 --folds 2 --n-lambdas 300 --l1-ratio " + ratios).size(),
      200'000U);
}

TEST_F(Report, TheSummaryRanksCoefficientsByTheirStandardisedSize) {
  // y = 0.01 wide + 3 narrow, where their deviations are 1000 and 1.
  write("data.csv", "narrow,wide,y\n1,1000,13\n-1,1000,7\n1,-1000,-7\n-1,-1000,-13\n");
  EXPECT_THAT(fit("--target y --lambdas 0 --folds 0").out,
              ContainsRegex(" 0.01 +10  wide\n +3 +3  narrow\n"));
}

TEST_F(Report, TheSummaryShowsEachInterceptThatTheModelHas) {
  write("data.csv", "x,y,z\n0,3,-1\n1,5,0\n2,7,1\n");
  const std::string options = " --features x --lambdas 0 --folds 0";
  EXPECT_THAT(fit("--target y" + options).out, HasSubstr("\nintercept    3\n"));
  EXPECT_THAT(fit("--target y,z" + options).out, HasSubstr(" 3 for \"y\", -1 for \"z\"\n"));
  EXPECT_THAT(fit("--target y --no-intercept" + options).out, Not(HasSubstr("intercept")));
}

TEST_F(Report, TheSummaryFileIsWhatWasPrinted) {
  write_data();
  const Outcome outcome = fit("--target y --lambdas 9,8 --bootstrap 5 --quiet");
  ASSERT_THAT(outcome.err, HasSubstr("warning: "));
  EXPECT_THAT(outcome.out, ContainsRegex("\nlargest .*\nbootstrap "));
  EXPECT_EQ(contents("run/run.txt"),
            outcome.out.substr(0, outcome.out.find("written to")) + outcome.err);
}

TEST_F(Report, WarningsNameTextLabels) {
  write("data.csv", "x,y\n1,a\n2,a\n3,b\n4,b\n5,a\n6,rare\n");
  EXPECT_THAT(fit("--target y --folds 2 --lambdas 1").err, HasSubstr("class \"rare\" has no"));
  EXPECT_THAT(fit("--target y --family binomial").err, HasSubstr("\"a\", \"b\", \"rare\""));
}

TEST_F(Report, ProgressEstimatesTheTimeLeftAndIsABarOnATerminal) {
  write_data();
  EXPECT_THAT(fit("--target label").err,
              ContainsRegex("fitted [0-9]+ of 1100 models, .* s left\n"));
  if (shell("command -v script").status != 0) GTEST_SKIP() << "util-linux's script is missing";
  const Outcome outcome =
      shell("script -qec 'glmsweep fit data.csv --target label --out run' /dev/null </dev/null");
  EXPECT_THAT(outcome.out, ContainsRegex("\\[#+ +\\] [0-9]+ of 1100 models, [^\r]* left\r"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("fitted")));
}

TEST_F(Report, KeptArraysHaveARowForEachOfTheFiles) {
  write("data.csv", "x,y\n1,2\nNA,3\n3,5\n4,4\n5,8\n");
  const Outcome outcome =
      fit("--target y --drop-na --time-series --folds 3 --keep folds,predictions");
  EXPECT_THAT(outcome.out, HasSubstr("1 of 5 rows, for missing values"));
  EXPECT_EQ(io::values_of(io::read_npy(at("run/folds.npy")).view), (io::Values{{-1, -1, 0, 1, 2}}));
  EXPECT_THAT(contents("run/predictions.npy"), HasSubstr("(1, 5, 1)"));
}

}  // namespace
}  // namespace glmsweep::cli
