// Runs the commands of docs/tutorial.md, which the build copies beside this executable.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

/// A block of shell commands, and the lines that the page says they print.
struct TutorialStep {
  std::string commands;
  std::vector<std::string> lines;
};

std::vector<TutorialStep> read_tutorial(const std::filesystem::path& page) {
  std::vector<TutorialStep> steps;
  std::string fence;
  std::ifstream stream(page);
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with("```")) {
      fence = line;
      if (fence == "```sh") steps.emplace_back();
    } else if (fence == "```sh") {
      steps.back().commands += line + '\n';
    } else if (fence == "```text" && !steps.empty()) {
      steps.back().lines.push_back(line);
    }
  }
  return steps;
}

/// The words of a line, without those that depend on the machine.
std::vector<std::string> portable_words(const std::string& line) {
  std::istringstream stream(line);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) {
    // A row of a CSV file is one word, so commas end words too.
    std::istringstream cells(word);
    for (std::string cell; std::getline(cells, cell, ',');) words.push_back(cell);
  }
  if (line.starts_with("device ") || line.starts_with("time ")) words.resize(1);
  if (line.starts_with("certificate ") || line.starts_with("verify ")) words.resize(2);
  return words;
}

/// Numbers may differ in their last digits.
bool is_shown_as(const std::string& printed, const std::string& shown) {
  char* printed_end = nullptr;
  char* shown_end = nullptr;
  const double value = std::strtod(printed.c_str(), &printed_end);
  const double expected = std::strtod(shown.c_str(), &shown_end);
  return printed == shown || (*printed_end == '\0' && *shown_end == '\0' &&
                              std::abs(value - expected) <= 1e-3 * std::abs(expected));
}

using Tutorial = CommandTest;

TEST_F(Tutorial, PrintsWhatThePageShows) {
  const char* data = std::getenv("GLMSWEEP_DATA_DIR");
  if (data == nullptr || !std::filesystem::is_directory(data)) {
    ASSERT_EQ(std::getenv("GLMSWEEP_REQUIRE_DATA"), nullptr) << "GLMSWEEP_DATA_DIR is not a folder";
    GTEST_SKIP() << "set GLMSWEEP_DATA_DIR to run this test";
  }
  std::filesystem::copy_file(std::filesystem::path(data) / "wild/Heart.csv", at("Heart.csv"));

  const std::vector<TutorialStep> steps = read_tutorial(programs() / "tutorial.md");
  ASSERT_EQ(steps.size(), 7U);
  for (const TutorialStep& step : steps) {
    SCOPED_TRACE(step.commands);
    // The file is already here, so the download does nothing.
    const Outcome outcome = shell("set -e; exec 2>&1; curl() { :; }\n" + step.commands);
    const bool shows_error = !step.lines.empty() && step.lines[0].starts_with("error:");
    ASSERT_EQ(outcome.status, shows_error ? 2 : 0) << outcome.out;

    std::istringstream output(outcome.out);
    std::vector<std::string> lines;
    for (std::string line; std::getline(output, line);) lines.push_back(line);
    ASSERT_EQ(lines.size(), step.lines.size()) << outcome.out;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      EXPECT_TRUE(
          std::ranges::equal(portable_words(lines[i]), portable_words(step.lines[i]), is_shown_as))
          << "printed: " << lines[i] << "\n  shown: " << step.lines[i];
    }
  }
}

}  // namespace
}  // namespace glmsweep::cli
