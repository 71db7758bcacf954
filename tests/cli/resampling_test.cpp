// Resampling and standard errors, from the command line to the summary and the run folder.
#include <fmt/format.h>

#include <algorithm>

#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

using ::testing::ContainsRegex;
using ::testing::Not;

class Resampling : public CommandTest {
 protected:
  std::string summary(const std::string& options) const {
    const Outcome outcome = fit(options);
    EXPECT_EQ(outcome.status, 0) << options << outcome.err;
    return outcome.out;
  }
};

TEST_F(Resampling, EachKindIsSummarisedDrawnAndCounted) {
  write_data();
  const Outcome outcome =
      fit("--target y --drop label --l1-ratio 1 --n-lambdas 5 --folds 3 --permutations 19 "
          "--stability 10 --stability-threshold 0.9 --bootstrap 20 --confidence 0.8 --nested 4");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  for (const char* pattern :
       {"\np-value +0.05, from 19 shuffles", "\nstable +2 of 2 terms in at least 90% of 10 half",
        "\nnested +mse: [0-9.]+ ± [0-9.]+ on 4 outer folds",
        "\nbootstrap +80% percentile intervals from 20 resamples\n +coefficient +se +low +high  "
        "term\n[-0-9. ]+\\(intercept\\)\n[-0-9. ]+a\n[-0-9. ]+b\n"}) {
    EXPECT_THAT(outcome.out, ContainsRegex(pattern));
  }
  for (const char* title :
       {"Permutation test", "Stability paths", "Bootstrap intervals", "Nested validation"}) {
    EXPECT_THAT(contents("run/report.html"), HasSubstr(title));
  }
  EXPECT_EQ(column("run/bootstrap.csv", "coef"), coefficients());

  // The progress counts the replicates' models as well, and ends with all of them done.
  EXPECT_EQ(json("run.json")["models"], 20);
  std::istringstream last(outcome.err.substr(outcome.err.rfind("fitted ")));
  std::string word;
  Index done = 0;
  Index models = 0;
  last >> word >> done >> word >> models;
  EXPECT_EQ(done, models);
  EXPECT_GT(models, 19 * 15);
}

TEST_F(Resampling, TheKindOfStandardErrorsIsOptionalAndIsNeverTheData) {
  write_data();
  const std::string rest = " --target y --lambdas 0 --folds 0 --device cpu --out run ";
  for (const auto& [arguments, kind] : std::vector<std::pair<std::string, std::string>>{
           {"--standard-errors data.csv" + rest, "classical"},
           {"--standard-errors robust data.csv" + rest, "robust"},
           {"data.csv --standard-errors" + rest, "classical"},
           {"data.csv --standard-errors=robust" + rest, "robust"},
           {"data.csv" + rest + "--standard-errors", "classical"}}) {
    const Outcome outcome = run("fit " + arguments);
    EXPECT_THAT(outcome.out, HasSubstr("intervals from " + kind)) << arguments << outcome.err;
  }
  for (const char* option : {"--standard-errors=hc3", "--standard-errors hc3"}) {
    const Outcome outcome = run("fit data.csv" + rest + option);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("hc3"));
  }
}

TEST_F(Resampling, TheTableOfStandardErrorsIsTheTextbooks) {
  // The line is 3 + 2 x, with residuals of ±1. So the dispersion is 4 / 2, and each se sqrt(2 / 4).
  write("data.csv", "x,y\n-1,0\n-1,2\n1,4\n1,6\n");
  const std::string text = summary("--target y --lambdas 0 --folds 0 --standard-errors");
  EXPECT_THAT(text, ContainsRegex("likelihood +AIC .*, dispersion 2\nsigma² +1\n"));
  EXPECT_THAT(text, ContainsRegex("coefficient +se +t +p +low +high  term\n"
                                  " +3 +0.7071 +4.24 +0.0513 +-0.042435 +6.0424  \\(intercept\\)\n"
                                  " +2 +0.7071 +2.83 +0.106 +-1.0424 +5.0424  x\n"));
}

TEST_F(Resampling, LongTablesAreCut) {
  write_arrays(80, 30);
  const Outcome outcome =
      run("fit X.npy --y y.npy --family gaussian --lambdas 0 --folds 0 --standard-errors "
          "--bootstrap 4 --device cpu --out run");
  EXPECT_THAT(outcome.out, HasSubstr("inference.csv has all 31")) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("bootstrap.csv has all 31"));
  EXPECT_LT(std::ranges::count(outcome.out, '\n'), 80);
}

TEST_F(Resampling, GroupsGoWithAnyValidationWhenTheyAreResampled) {
  write_data();
  std::string sites;
  for (int i = 0; i < 60; ++i) sites += fmt::format("{}\n", 10 * (i % 6));
  write("sites.txt", sites);
  const std::string options = "--target y --lambdas 0 --groups sites.txt ";
  for (const std::string validation : {"--loo", "--time-series", "--fold-ids sites.txt"})
    EXPECT_THAT(summary(fmt::format("{} --bootstrap 4 {}", options, validation)),
                Not(HasSubstr("of 6 groups")));
  EXPECT_THAT(summary(options + "--folds 0 --standard-errors robust"),
              HasSubstr("clustered by group"));
}

}  // namespace
}  // namespace glmsweep::cli
