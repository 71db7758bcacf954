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
      {"devices", "BLAS"}};
  for (const auto& [arguments, word] : cases) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 0) << arguments;
    EXPECT_THAT(outcome.out, HasSubstr(word));
  }
}

TEST_F(Usage, MissingAndUnknownArgumentsAreNamed) {
  EXPECT_EQ(run("").status, 2);
  EXPECT_THAT(run("train").err, HasSubstr("train"));
  EXPECT_THAT(run("fit data.csv --target y").err, HasSubstr("--out is required"));
  expect_refused("", {"--target or --y is required"});
  expect_refused("--target y --alpha 1", {"--alpha"});
}

TEST_F(Usage, ConflictingOptionsAreBothNamed) {
  expect_refused("--target y --y y.txt", {"--target", "--y"});
  expect_refused("--target y --features a --drop b", {"--features", "--drop"});
  expect_refused("--target y --lambdas 1 --n-lambdas 5", {"--lambdas", "--n-lambdas"});
  expect_refused("--target y --grid g.json --l1-ratio 0", {"--grid", "--l1-ratio"});
  expect_refused("--target y --folds 5 --holdout 0.2", {"--folds", "--holdout"});
  expect_refused("--target y --folds 5 --fold-ids a", {"--folds", "--fold-ids"});
  expect_refused("--target y --holdout 0.2 --select 1se", {"--holdout", "--select"});
}

TEST_F(Usage, BadValuesNameTheirOption) {
  write_data();
  for (const std::string option :
       {"--folds 1", "--folds 2.5", "--lambdas 1,-1", "--lambdas nan", "--lambdas ''", "--degree 0",
        "--holdout 1", "--tol 0", "--seed -1", "--seed 1.5", "--select best", "--weights ''"}) {
    expect_refused("--target y " + option, {option.substr(0, option.find(' '))});
  }
}

TEST_F(Usage, UnsupportedModelsAreSaidToBeSo) {
  write_data();
  expect_refused("--target y,label", {"several targets are not supported"});
  expect_refused("--target y --family multinomial", {"\"multinomial\" is not supported"});
  expect_refused("--target y --keep predictions", {"\"predictions\" is not supported"});
  expect_refused("--target y --l1-ratio 0.5", {"l1"});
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

TEST_F(Usage, TheOutFolderIsRefusedBeforeTheDataIsRead) {
  write("run/thesis.tex", "text");
  const Outcome outcome = fit("--target y");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("not a glmsweep run"));
  EXPECT_EQ(list("run"), io::Listing{"thesis.tex"});
  EXPECT_THAT(run("fit data.csv --target y --out .", "mkdir empty; cd empty;").err,
              HasSubstr("current folder"));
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
