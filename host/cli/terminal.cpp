#include "host/cli/terminal.hpp"

#include <fmt/format.h>

#include "host/io/text/cell.hpp"

namespace glmsweep::cli {

void print_summary(std::FILE* stream, std::span<const io::SummaryLine> lines) {
  for (const auto& [label, text] : lines) fmt::print(stream, "{:<12} {}\n", label, text);
}

void print_warnings(std::span<const std::string> warnings) {
  std::fflush(stdout);  // So that the warnings come last in a log of both streams.
  for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", warning);
}

std::vector<io::SummaryLine> list_largest(const io::Run& run) {
  constexpr size_t kMaxListed = 5;
  std::vector<io::SummaryLine> lines;
  for (const auto& [name, value, standardised] : io::name_traces(run)) {
    if (value == 0 || lines.size() == kMaxListed) break;
    lines.push_back(
        {"", fmt::format("{:>11.5g}  {:>12.3g}  {}", value, standardised, io::printable(name))});
  }
  if (lines.empty()) return lines;
  const std::vector<io::Variable>& targets = run.schema.targets;
  lines.insert(lines.begin(),
               {"largest", "coefficient  standardised  term" +
                               (targets.size() > 1 ? ", for " + io::quote(targets[0].name) : "")});
  return lines;
}

}  // namespace glmsweep::cli
