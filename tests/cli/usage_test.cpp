#include <sched.h>

#include "glmsweep/glmsweep.hpp"
#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

class Usage : public CommandTest {
 protected:
  void expect_refused(const std::string& options, const std::vector<std::string>& words) const {
    SCOPED_TRACE(options);
    const Outcome outcome = fit(options);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.out, "");
    for (const std::string& word : words) EXPECT_THAT(outcome.err, HasSubstr(word));
    EXPECT_FALSE(std::filesystem::exists(at("run")));
  }
};

TEST_F(Usage, VersionHelpAndDevicesSucceed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"--version", std::string("glmsweep ") + version()},
      {"--help", "Examples:"},
      {"fit --help", "--lambda-min-ratio"},
      {"predict --help", "glmsweep predict run new.csv"},
      {"devices", "BLAS"}};
  for (const auto& [arguments, word] : cases) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 0) << arguments;
    EXPECT_THAT(outcome.out, HasSubstr(word));
    EXPECT_THAT(outcome.out, ::testing::Not(HasSubstr("Excludes")));
  }
}

TEST_F(Usage, MissingAndUnknownArgumentsAreNamed) {
  EXPECT_EQ(run("").status, 2);
  EXPECT_THAT(run("train").err, HasSubstr("train"));
  EXPECT_THAT(run("fit data.csv --target y").err, HasSubstr("--out is required"));
  write_data();
  expect_refused("", {"--target or --y is required", "\"label\""});
  expect_refused("--target y --alpha 1", {"--alpha"});
  expect_refused("--target y --type.measure mae", {"--type.measure", "--metric"});
}

TEST_F(Usage, AnUnknownWordIsNamedFirstWithTheNearest) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"fit data.csv --tagret y", "fit has no option --tagret; the nearest is --target"},
      {"fit data.csv --output=run", "no option --output; the nearest is --out\n"},
      {"fit --L1_ratio 1 --folds x", "the nearest is --l1-ratio"},
      {"fit data.csv --n_jobs 2", "the nearest is --threads"},
      {"predict run new.csv --sep tab", "the nearest is --separator"},
      {"fit data.csv --lambda 1", "an option of predict, not of fit, whose nearest is --lambdas"},
      {"--out run fit data.csv", "--out must follow its command"},
      {"predcit run --out p", "no command \"predcit\"; the nearest is predict"}};
  for (const auto& [arguments, words] : cases) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(words));
  }
}

TEST_F(Usage, DegreesMayBeRanges) {
  write_data();
  ASSERT_EQ(fit("--target y --features a --degree 1-3,5 --lambdas 1 --folds 2").status, 0);
  EXPECT_THAT(cv_column("degree"), ::testing::ElementsAre(1, 2, 3, 5));
}

TEST_F(Usage, ConflictingOptionsAreBothNamed) {
  expect_refused("--target y --y y.txt", {"--target", "--y"});
  expect_refused("--target y --features a --drop b", {"--features", "--drop"});
  expect_refused("--target y --lambdas 1 --n-lambdas 5", {"--lambdas", "--n-lambdas"});
  expect_refused("--target y --grid g.json --l1-ratio 0", {"--grid", "--l1-ratio"});
  expect_refused("--target y --folds 5 --holdout 0.2", {"--folds", "--holdout"});
  expect_refused("--target y --folds 5 --fold-ids a", {"--folds", "--fold-ids"});
  expect_refused("--target y --holdout 0.2 --select 1se", {"--holdout", "--select"});
  const std::vector<std::pair<std::string, std::string>> pairs = {
      {"--loo", "--folds 5"},
      {"--loo", "--time-series"},
      {"--loo", "--groups a"},
      {"--loo", "--repeats 2"},
      {"--time-series", "--holdout 0.2"},
      {"--time-series", "--groups a"},
      {"--time-series", "--repeats 2"},
      {"--fold-ids a", "--groups b"},
      {"--fold-ids a", "--repeats 2"},
      {"--folds 0", "--time-series"},
      {"--folds 0", "--groups a"},
      {"--folds 0", "--repeats 2"},
      {"--folds 0", "--keep predictions"},
      {"--target a", "--family multinomial"}};
  const auto name = [](const std::string& option) { return option.substr(0, option.find(' ')); };
  for (const auto& [first, second] : pairs) {
    expect_refused(std::string("--target y ").append(first).append(" ").append(second),
                   {name(first), name(second)});
  }
  expect_refused("--target y --test-y y.txt", {"--test-y requires --test"});
  expect_refused("--target y --stability-threshold 0.8", {"requires --stability"});
  expect_refused("--target y --confidence 0.9", {"--confidence", "--bootstrap"});
  expect_refused("--y y.txt --test test.csv", {"--y", "--test-y"});
}

TEST_F(Usage, BadValuesNameTheirOption) {
  write_data();
  for (const std::string option : {"--folds 1",         "--folds 2.5",
                                   "--lambdas 1,-1",    "--lambdas nan",
                                   "--lambdas ''",      "--degree 0",
                                   "--degree 3-1",      "--degree 1-",
                                   "--degree 1-1e9",    "--holdout 1",
                                   "--tol 0",           "--seed -1",
                                   "--seed 1.5",        "--select best",
                                   "--weights ''",      "--repeats 0",
                                   "--permutations -1", "--nested 2.5",
                                   "--metric rmse",     "--l1-ratio 2",
                                   "--keep all",        "--penalty-factors a=-1",
                                   "--groups absent",   "--encoding none",
                                   "--decimal x",       "--separator :",
                                   "--skip -1",         "--precision half"}) {
    expect_refused("--target y " + option, {option.substr(0, option.find(' '))});
  }
}

TEST_F(Usage, AMetricMustSuitTheFamily) {
  write_data();
  expect_refused("--target y --metric auc", {"auc", "gaussian"});
}

TEST_F(Usage, BadInputIsNamed) {
  expect_refused("--target y", {"data.csv: No such file"});
  write("data.csv", "a,y\n1,2\nlow,3\n");
  expect_refused("--target y", {"line 3", "\"a\"", "\"low\""});
  write("data.csv", "\xe9,y\n1,2\n");
  expect_refused("--target y", {"UTF-8"});
  write_data();
  expect_refused("--target y --folds 61", {"61"});
  expect_refused("--target y --weights a", {"weight"});
}

TEST_F(Usage, WhatIsTooLargeIsRefusedWithItsSize) {
  write_data();
  expect_refused("--target y --n-lambdas 1e9", {"1000000"});
  write("data.csv", "1 1:1 5000:1\n0 2:1\n");
  expect_refused("--degree 3 --folds 2", {"terms, or 155 GiB for each model"});
}

TEST_F(Usage, AmountsAreNotTakenForClasses) {
  write_data();
  expect_refused("--target y --family multinomial", {"use the gaussian family"});
}

TEST_F(Usage, TheOutFolderIsRefusedBeforeTheDataIsRead) {
  write("run/thesis.tex", "text");
  const Outcome outcome = fit("--target y");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("not a glmsweep run"));
  EXPECT_EQ(list("run"), io::Listing{"thesis.tex"});
  EXPECT_THAT(run("fit data.csv --target y --out .", "mkdir empty; cd empty;").err,
              HasSubstr("current folder"));
}

TEST_F(Usage, ThreadsFollowTheJobsAffinity) {
  const std::string one_core =
      "env -u OMP_NUM_THREADS taskset -c " + std::to_string(sched_getcpu());
  EXPECT_THAT(run("devices", one_core).out, HasSubstr(" 1 thread"));
}

TEST_F(Usage, AnAbsentGpuIsAFailureOfTheMachine) {
  write_data();
  const Outcome outcome =
      run("fit data.csv --target y --device cuda --out run", "CUDA_VISIBLE_DEVICES=");
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_FALSE(std::filesystem::exists(at("run")));
}

}  // namespace
}  // namespace glmsweep::cli
