// Runs the commands of docs/example.md, which the build copies beside this executable.
#include <algorithm>

#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

/// A block of shell commands, and the block of text that the page says they print.
struct Step {
  std::string commands;
  std::string output;
};

std::vector<Step> read_steps(const std::filesystem::path& page) {
  std::vector<Step> steps;
  std::string* block = nullptr;
  std::ifstream stream(page);
  for (std::string line; std::getline(stream, line);) {
    if (line == "```sh") {
      block = &steps.emplace_back().commands;
    } else if (line == "```text" && !steps.empty()) {
      block = &steps.back().output;
    } else if (line == "```") {
      block = nullptr;
    } else if (block != nullptr) {
      *block += line + '\n';
    }
  }
  return steps;
}

using Example = CommandTest;

TEST_F(Example, PrintsWhatThePageShowsAndBearsOutItsClaims) {
  const std::vector<Step> steps = read_steps(programs() / "example.md");
  ASSERT_EQ(steps.size(), 4U);
  for (const Step& step : steps) {
    const Outcome outcome = shell("set -e\n" + step.commands);
    ASSERT_EQ(outcome.status, 0) << step.commands << outcome.err;
    EXPECT_EQ(outcome.out, step.output) << step.commands;
  }

  const std::vector<double> training = column("degrees/cv.csv", "train_mean");
  const std::vector<double> validation = column("degrees/cv.csv", "cv_mean");
  ASSERT_EQ(training.size(), 9U);
  for (std::size_t i = 1; i < training.size(); ++i) EXPECT_LT(training[i], training[i - 1]);
  EXPECT_EQ(*std::min_element(validation.begin(), validation.end()), validation[1]);
  EXPECT_GT(validation.back(), 1.5 * validation[1]);

  const auto distance_from_truth = [&](const std::string& folder) {
    return nlohmann::json::parse(contents(folder + "/run.json"))["test"]["score"].get<double>();
  };
  EXPECT_LT(distance_from_truth("ridge"), distance_from_truth("plain") / 4);
  EXPECT_LT(distance_from_truth("ridge"), 0.25);  // The noise has variance 1.
}

}  // namespace
}  // namespace glmsweep::cli
