// The coefficients, and the weights of their bands.
#include <cmath>

#include "host/io/report/figures.hpp"
#include "host/io/report/summary.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

std::string whose(const Run& run) {
  if (run.schema.target_count() == 1) return {};
  return fmt::format(" They are for the first target, {}.", quote(run.schema.targets[0].name));
}

}  // namespace

Markup coefficient_paths(const Run& run) {
  const Result& result = run.result;
  if (result.traces.empty() || result.traces[0].points.size() < 2) return {};
  std::vector<Point> points;
  for (const Index point : result.traces[0].points) points.push_back(result.points[point]);
  std::vector<std::vector<Spot>> lines;
  std::vector<double> values = {0};
  for (const Trace& trace : result.traces) {
    std::vector<Spot>& line = lines.emplace_back();
    for (size_t k = 0; k < points.size(); ++k) {
      values.push_back(trace.coefficients[k] * result.term_scales[trace.term]);
      line.push_back({points[k].lambda, values.back()});
    }
  }
  Chart chart(lambda_axis(points), Axis::linear("standardised coefficient", values));
  const std::vector<NamedCoefficient> named = name_traces(run);
  for (size_t k = lines.size(); k-- > 0;) chart.line(lines[k], colour_style(k), named[k].name);
  chart.mark_x(result.chosen_points[0].lambda, "chosen");
  Markup body = chart.svg("Coefficients by λ");
  for (size_t k = 0; k < std::min(kColours, lines.size()); ++k) {
    body += key(colour_style(k), named[k].name);
  }
  const std::string path = path_label(result, points[0]);
  return figure("Coefficient paths", body,
                fmt::format("The {} largest, fitted on all rows{}.{}", lines.size(),
                            path.empty() ? "" : " with " + path, whose(run)));
}

Markup largest_coefficients(const Run& run) {
  constexpr size_t kMaxRows = 12;
  std::vector<NamedCoefficient> named = name_traces(run);
  std::erase_if(named, [](const NamedCoefficient& own) { return own.value == 0; });
  if (named.empty()) return {};
  const bool has_ratios = run.traits().has_log_link;
  Markup rows("<tr><th>term<th>coefficient{}<th>standardised<th>",
              has_ratios ? Markup("<th>ratio") : Markup());
  for (const NamedCoefficient& own : std::span(named).first(std::min(kMaxRows, named.size()))) {
    rows += Markup("<tr><td>{}<td>{}{}<td>{}{}", own.name, shown_number(own.value, 5),
                   has_ratios ? Markup("<td>{:.4g}", std::exp(own.value)) : Markup(),
                   shown_number(own.standardised, 3),
                   bar_cell(own.standardised / std::abs(named[0].standardised)));
  }
  std::string caption = "A standardised one is the effect of one standard deviation of its term.";
  if (has_ratios) {
    caption += fmt::format(
        " The ratio is exp(coefficient), by which one unit of the term multiplies the {}.",
        run.traits().is_survival ? "hazard" : "mean");
  }
  return figure("Largest coefficients", table(rows), caption + whose(run));
}

Markup band_weights(const Run& run) {
  constexpr size_t kMaxRows = 12;
  const auto bands = mean_band_weights(run);
  if (bands.empty()) return {};
  Markup rows("<tr><th>band<th>weight<th>");
  for (const auto& [name, weight] : std::span(bands).first(std::min(kMaxRows, bands.size())))
    rows += Markup("<tr><td>{}<td>{:.3g}{}", printable(name), weight, bar_cell(weight));
  return figure(
      "Band weights", table(rows),
      fmt::format("A band with more weight is penalised less.{} targets.csv has them all.",
                  run.result.chosen.size() > 1 ? " These are means over the targets." : ""));
}

}  // namespace glmsweep::io
