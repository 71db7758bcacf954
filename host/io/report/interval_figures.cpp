// The coefficients' intervals, from standard errors and from the bootstrap.
#include <algorithm>
#include <array>
#include <cmath>

#include "host/io/report/figures.hpp"
#include "host/io/report/resampling_summary.hpp"
#include "host/io/run/resampling.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

Markup interval_figure(const Run& run, std::span<const InferenceRow> all, std::string_view title,
                       const std::string& description, std::string_view file) {
  constexpr Index kMaxRows = 18;
  constexpr double kLabelWidth = 22;
  std::vector<InferenceRow> rows = largest_rows(run.result, all, kMaxRows);
  // A term that could not be estimated has no interval.
  std::erase_if(rows, [](const InferenceRow& row) { return std::isnan(row.low + row.high); });
  if (rows.empty()) return {};
  // The axis runs upwards, and the largest belongs at the top.
  std::ranges::reverse(rows);
  std::vector<std::string> labels;
  std::vector<double> values = {0};
  for (const InferenceRow& row : rows) {
    labels.push_back(shorten(row_label(run, row), kLabelWidth));
    for (const double value : {row.low, row.coefficient, row.high})
      values.push_back(value * term_scale(run.result, row));
  }
  Chart chart(Axis::linear("standardised coefficient", values), Axis::listed("", labels));
  chart.mark_x(0, "");
  for (size_t k = 0; k < rows.size(); ++k) {
    const InferenceRow& row = rows[k];
    const double scale = term_scale(run.result, row);
    const auto y = static_cast<double>(k);
    const char* style = row.low > 0 || row.high < 0 ? "c0" : "c1";
    const std::string tip = fmt::format("{}: {:.5g}, from {:.5g} to {:.5g}", row_label(run, row),
                                        row.coefficient, row.low, row.high);
    chart.polyline(std::array{Spot{row.low * scale, y}, Spot{row.high * scale, y}}, style, tip);
    chart.dot({row.coefficient * scale, y}, style, tip);
  }
  return figure(
      title,
      Markup("{}{}{}", chart.svg("Intervals by term"), key("c0", "excludes 0"),
             key("c1", "includes 0")),
      fmt::format("{}. These are the {}largest, for one standard deviation of each term. Hover "
                  "for the data's own units, or see {}.",
                  description, run.result.chosen.size() > 1 ? "first target's " : "", file));
}

}  // namespace

Markup bootstrap_intervals(const Run& run) {
  if (!run.result.bootstrap) return {};
  return interval_figure(run, bootstrap_rows(run), "Bootstrap intervals",
                         describe_bootstrap(run.result), "bootstrap.csv");
}

Markup wald_intervals(const Run& run) {
  if (!run.result.inference) return {};
  return interval_figure(run, run.result.inference->rows, "Confidence intervals",
                         describe_inference(run), "inference.csv");
}

Markup standard_error_table(const Run& run) {
  constexpr size_t kMaxRows = 14;
  if (!run.result.inference) return {};
  const Inference& inference = *run.result.inference;
  const size_t shown = std::min(kMaxRows, inference.rows.size());
  Markup rows("<tr><th>term<th>coefficient<th>se<th>{}<th>p", inference.uses_t ? "t" : "z");
  for (const InferenceRow& row : std::span(inference.rows).first(shown)) {
    rows += Markup("<tr><td>{}<td>{}<td>{}<td>{}<td>{}", row_label(run, row),
                   shown_number(row.coefficient, 5), shown_number(row.se, 4),
                   shown_number(row.statistic, 3), shown_number(row.p_value, 3));
  }
  std::string caption = "Each p-value tests that the coefficient is 0, given the other terms.";
  if (shown < inference.rows.size())
    caption += fmt::format(" inference.csv has all {} rows.", inference.rows.size());
  return figure("Standard errors", table(rows), caption);
}

}  // namespace glmsweep::io
