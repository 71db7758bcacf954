#include "host/io/report/summary_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/io/report/resampling_summary.hpp"
#include "host/io/run/resampling.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

constexpr Index kMaxTableRows = 25;

/// No lines if all coefficients are 0.
std::vector<SummaryLine> list_largest(const Run& run) {
  constexpr size_t kMaxListed = 5;
  const bool has_ratios = run.traits().has_log_link;
  std::vector<SummaryLine> lines;
  for (const auto& [name, value, standardised] : name_traces(run)) {
    if (value == 0 || lines.size() == kMaxListed) break;
    const std::string ratio = has_ratios ? fmt::format("{:>9.4g}  ", std::exp(value)) : "";
    lines.push_back({"", fmt::format("{:>11}  {}{:>12}  {}", shown_number(value, 5), ratio,
                                     shown_number(standardised, 3), name)});
  }
  if (lines.empty()) return lines;
  const Schema& schema = run.schema;
  lines.insert(
      lines.begin(),
      {"largest",
       fmt::format("coefficient  {}standardised  term{}", has_ratios ? "exp(coef)  " : "",
                   schema.target_count() > 1 ? ", for " + quote(schema.targets[0].name) : "")});
  return lines;
}

/// Adds a header, and a line for each row. `statistic` is "t" or "z", or empty for no tests.
void add_table(const Run& run, std::span<const InferenceRow> rows, std::string_view statistic,
               std::vector<SummaryLine>& lines) {
  const auto add_line = [&](const std::array<std::string, 7>& cells) {
    const auto& [coefficient, se, test, p_value, low, high, term] = cells;
    const std::string tests = statistic.empty() ? "" : fmt::format("{:>8}  {:>9}  ", test, p_value);
    lines.push_back({"", fmt::format("{:>11}  {:>10}  {}{:>11}  {:>11}  {}", coefficient, se, tests,
                                     low, high, term)});
  };
  add_line({"coefficient", "se", std::string(statistic), "p", "low", "high", "term"});
  for (const InferenceRow& row : rows) {
    add_line({shown_number(row.coefficient, 5), shown_number(row.se, 4),
              shown_number(row.statistic, 3), shown_number(row.p_value, 3),
              shown_number(row.low, 5), shown_number(row.high, 5), row_label(run, row)});
  }
}

std::vector<SummaryLine> list_standard_errors(const Run& run) {
  if (!run.result.inference) return {};
  const Inference& inference = *run.result.inference;
  const Index total = std::ssize(inference.rows);
  std::vector<SummaryLine> lines = {{"inference", describe_inference(run)}};
  add_table(run, std::span(inference.rows).first(std::min(total, kMaxTableRows)),
            inference.uses_t ? "t" : "z", lines);
  if (total > kMaxTableRows) {
    lines.push_back({"", fmt::format("these are the first {}; inference.csv has all {}",
                                     kMaxTableRows, total)});
  }
  return lines;
}

std::vector<SummaryLine> list_bootstrap(const Run& run) {
  const Result& result = run.result;
  if (!result.bootstrap) return {};
  std::vector<InferenceRow> rows = bootstrap_rows(run);
  const Index total = std::ssize(rows);
  // The first terms of a wide penalised model would mostly be 0, so the largest are shown instead.
  if (total > kMaxTableRows) rows = largest_rows(result, rows, kMaxTableRows);
  std::vector<SummaryLine> lines = {{"bootstrap", describe_bootstrap(result)}};
  add_table(run, rows, "", lines);
  if (total > kMaxTableRows) {
    lines.push_back(
        {"", fmt::format("these are the {} largest when standardised; bootstrap.csv has all {}",
                         rows.size(), total)});
  }
  return lines;
}

/// A file's name may hold any bytes. Those that are not UTF-8 become U+FFFD, as in run.json.
std::string as_utf8(const std::string& text) {
  using nlohmann::json;
  const std::string quoted = json(text).dump(-1, ' ', false, json::error_handler_t::replace);
  return json::parse(quoted).get<std::string>();
}

}  // namespace

std::string format_lines(std::span<const SummaryLine> lines) {
  std::string all;
  for (const auto& [label, text] : lines) all += fmt::format("{:<12} {}\n", label, text);
  return all;
}

std::string format_warnings(std::span<const std::string> warnings) {
  std::string all;
  for (const std::string& warning : warnings) all += fmt::format("warning: {}\n", warning);
  return as_utf8(all);
}

std::string summary_text(const Run& run) {
  std::string text;
  for (const auto list : {summarise, list_largest, list_standard_errors, list_bootstrap})
    text += format_lines(list(run));
  return as_utf8(text);
}

}  // namespace glmsweep::io
