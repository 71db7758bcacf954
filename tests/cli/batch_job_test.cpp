// The command as a scheduler treats it: bounded, stopped, killed and started again.
#include <fmt/format.h>

#include <random>

#include "host/io/formats/npy.hpp"
#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

class BatchJob : public CommandTest {
 protected:
  /// Sends the signal once the checkpoint has this many parts, and returns the shell's status.
  Outcome signal_at(int parts, const char* name) const {
    return shell(
        fmt::format("env --default-signal glmsweep {} --resume --checkpoint-seconds 0 & "
                    "while kill -0 $! && [ $(ls run.checkpoint 2>/dev/null | grep -c part$) -lt {} "
                    "]; do :; done; "
                    "kill -{} $!; wait $!",
                    kLongFit, parts, name));
  }

  void expect_scores(const std::vector<double>& expected) const {
    EXPECT_THAT(cv_column("cv_mean"), ::testing::Pointwise(::testing::DoubleNear(1e-7), expected));
  }

  static constexpr const char* kLongFit =
      "fit X.npy --y y.npy --l1-ratio 0,0.1,0.3,0.5,0.7,1 --n-lambdas 30 --folds 4 --tol 1e-9 "
      "--device cpu --quiet --out run";
};

TEST_F(BatchJob, KilledAtSeededPointsItResumesToTheSameResult) {
  write_arrays(kIsSanitized ? 100 : 8000, kIsSanitized ? 3 : 30);
  ASSERT_EQ(run(kLongFit).status, 0);
  const std::vector<double> expected = cv_column("cv_mean");
  std::mt19937 random(2);
  for (int parts = 0, kills = 0; kills < 3; ++kills) {
    parts += 2 + static_cast<int>(random() % 4);
    ASSERT_EQ(signal_at(parts, "KILL").status, 128 + SIGKILL);
    expect_scores(expected);  // The earlier run is still there.
  }
  shell("truncate -s 100 $(ls run.checkpoint/*part | head -n 1)");
  EXPECT_THAT(run(std::string(kLongFit) + " --resume --seed 1").err, HasSubstr("cannot resume"));
  const Outcome resumed = run(std::string(kLongFit) + " --resume --threads 3");
  EXPECT_EQ(resumed.status, 0);
  EXPECT_THAT(resumed.err, HasSubstr("is cut short or damaged"));
  EXPECT_GT(json("run.json")["plan"]["resumed_models"], 0);
  expect_scores(expected);
  EXPECT_FALSE(std::filesystem::exists(at("run.checkpoint")));
}

TEST_F(BatchJob, ASignalStopsItWithAdvice) {
  write_arrays(kIsSanitized ? 100 : 8000, kIsSanitized ? 3 : 30);
  for (const auto& [name, number] : {std::pair("TERM", SIGTERM), {"INT", SIGINT}}) {
    shell("rm -r run.checkpoint");
    const Outcome stopped = signal_at(2, name);
    EXPECT_EQ(stopped.status, 128 + number);
    EXPECT_THAT(stopped.err, HasSubstr("run.checkpoint; add --resume"));
    EXPECT_FALSE(std::filesystem::exists(at("run")));
  }
  EXPECT_THAT(run("fit X.npy --y y.npy --lambdas 1 --out run").err, HasSubstr("starting afresh"));
}

TEST_F(BatchJob, AStoredCheckpointOfFormat1Resumes) {
  const std::string stored = GLMSWEEP_TESTS_DIR "/cli/stored/checkpoint-1";
  const std::string options =
      "--target y,z --l1-ratio 0,1 --lambdas 1,0.1 --folds 2 --keep path,predictions";
  std::filesystem::copy(stored + "/data.csv", at("data.csv"));
  ASSERT_EQ(fit(options).status, 0);
  const std::vector<double> expected = cv_column("cv_mean");
  const Index passes = json("run.json")["plan"]["passes"];
  for (const char* kind : {"moments", "models", "targets"}) {
    shell(fmt::format("mkdir run.checkpoint && cp {}/{}-* run.checkpoint", stored, kind));
    const Outcome resumed = fit(options + " --resume");
    EXPECT_EQ(resumed.status, 0) << resumed.err;
    EXPECT_THAT(resumed.err, ::testing::Not(HasSubstr("damaged")));
    const nlohmann::json plan = json("run.json")["plan"];
    EXPECT_TRUE(plan["resumed_models"] > 0 || plan["passes"] < passes) << kind;
    expect_scores(expected);
  }
}

TEST_F(BatchJob, SavedModelsWithAPowerOfAnIndicatorAreSolvedAgain) {
  const std::string stored = GLMSWEEP_TESTS_DIR "/cli/stored/checkpoint-1-indicators";
  const std::string options = "--target y --degree 1,2 --lambdas 1,0.1 --folds 2";
  std::filesystem::copy(stored + "/data.csv", at("data.csv"));
  ASSERT_EQ(fit(options).status, 0);
  const std::vector<double> expected = cv_column("cv_mean");
  shell(fmt::format("mkdir run.checkpoint && cp {}/*-part run.checkpoint", stored));
  ASSERT_EQ(fit(options + " --resume").status, 0);
  EXPECT_EQ(json("run.json")["plan"]["resumed_models"], 6);  // Those of degree 1.
  expect_scores(expected);
}

TEST_F(BatchJob, AnArrayOfFourTimesTheBudgetStreams) {
  write_arrays(kIsSanitized ? 4200 : 16800, kIsSanitized ? 1000 : 500);
  const std::string options = fmt::format(
      "fit X.npy --y y.npy --features {} --lambdas 0.1 --folds 2 --tol 1e-9 --device cpu --out run",
      "1,2,3");
  ASSERT_EQ(run(options).status, 0);
  const std::vector<double> expected = cv_column("cv_mean");
  ASSERT_EQ(run(options + " --memory 8MiB").status, 0);
  expect_scores(expected);
  EXPECT_EQ(json("run.json")["plan"]["memory"], 8 << 20);
  EXPECT_EQ(json("run.json")["plan"]["streams"], true);

  const Outcome copied =
      run("fit X.npy --y y.npy --drop 5 --lambdas 1 --folds 0 --memory 30M --device cpu --out run");
  EXPECT_THAT(copied.err, HasSubstr("features were copied"));

  const Outcome refused = run(options + " --memory 0.5m");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("would need at least"));
  for (const char* size : {"0", "lots", "4X", "nan"})
    EXPECT_EQ(run(options + " --memory " + size).status, 2);
}

TEST_F(BatchJob, ChangesToAMappedArraySurviveAndLeaveTheFileAlone) {
  write_arrays(2000, 3);
  const std::string before = contents("X.npy");
  const std::string options =
      fmt::format("fit X.npy --y y.npy --na {} --drop-na --device cpu --out run",
                  io::read_npy(at("X.npy")).view(7, 1));
  ASSERT_EQ(run(options).status, 0);
  const std::vector<double> expected = cv_column("cv_mean");
  ASSERT_EQ(run(options + " --memory 20M").status, 0);
  EXPECT_EQ(json("run.json")["data"]["dropped_rows"], 1);
  expect_scores(expected);
  EXPECT_EQ(contents("X.npy"), before);
}

}  // namespace
}  // namespace glmsweep::cli
