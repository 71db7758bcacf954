#include "host/cli/interval_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/io/report/resampling_summary.hpp"
#include "host/io/run/resampling.hpp"

namespace glmsweep::cli {
namespace {

constexpr Index kMaxTableRows = 25;

/// Adds a header, and a line for each row. `statistic` is "t" or "z", or empty for no tests.
void add_table(const io::Run& run, std::span<const InferenceRow> rows, std::string_view statistic,
               std::vector<io::SummaryLine>& lines) {
  const auto add_line = [&](const std::array<std::string, 7>& cells) {
    const auto& [coefficient, se, test, p_value, low, high, term] = cells;
    const std::string tests = statistic.empty() ? "" : fmt::format("{:>8}  {:>9}  ", test, p_value);
    lines.push_back({"", fmt::format("{:>11}  {:>10}  {}{:>11}  {:>11}  {}", coefficient, se, tests,
                                     low, high, term)});
  };
  add_line({"coefficient", "se", std::string(statistic), "p", "low", "high", "term"});
  for (const InferenceRow& row : rows) {
    using io::shown_number;
    add_line({shown_number(row.coefficient, 5), shown_number(row.se, 4),
              shown_number(row.statistic, 3), shown_number(row.p_value, 3),
              shown_number(row.low, 5), shown_number(row.high, 5), io::row_label(run, row)});
  }
}

}  // namespace

std::vector<io::SummaryLine> list_standard_errors(const io::Run& run) {
  if (!run.result.inference) return {};
  const Inference& inference = *run.result.inference;
  const Index total = std::ssize(inference.rows);
  std::vector<io::SummaryLine> lines = {{"inference", io::describe_inference(run)}};
  add_table(run, std::span(inference.rows).first(std::min(total, kMaxTableRows)),
            inference.uses_t ? "t" : "z", lines);
  if (total > kMaxTableRows) {
    lines.push_back({"", fmt::format("these are the first {}; inference.csv has all {}",
                                     kMaxTableRows, total)});
  }
  return lines;
}

std::vector<io::SummaryLine> list_bootstrap(const io::Run& run) {
  const Result& result = run.result;
  if (!result.bootstrap) return {};
  std::vector<InferenceRow> rows = io::bootstrap_rows(result);
  const Index total = std::ssize(rows);
  // The first terms of a wide penalised model would mostly be 0, so the largest are shown instead.
  if (total > kMaxTableRows) rows = io::largest_rows(result, rows, kMaxTableRows);
  if (!run.has_intercept())
    std::erase_if(rows, [](const InferenceRow& row) { return row.term < 0; });
  std::vector<io::SummaryLine> lines = {{"bootstrap", io::describe_bootstrap(result)}};
  add_table(run, rows, "", lines);
  if (total > kMaxTableRows) {
    lines.push_back(
        {"", fmt::format("these are the {} largest when standardised; bootstrap.csv has all {}",
                         rows.size(), total)});
  }
  return lines;
}

}  // namespace glmsweep::cli
