// The coefficients.
#include <cmath>

#include "host/io/report/figures.hpp"
#include "host/io/report/summary.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

std::string whose(const Run& run) {
  if (run.schema.targets.size() == 1) return {};
  return fmt::format(" They are for the first target, {}.", quote(run.schema.targets[0].name));
}

}  // namespace

Markup coefficient_paths(const Run& run) {
  constexpr size_t kColours = 8;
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
  const auto style = [&](size_t k) { return k < kColours ? fmt::format("c{}", k) : "faint"; };
  for (size_t k = lines.size(); k-- > 0;) chart.line(lines[k], style(k), printable(named[k].name));
  chart.mark_x(result.chosen_points[0].lambda, "chosen", 0);
  Markup body = chart.svg("Coefficients by λ");
  for (size_t k = 0; k < std::min(kColours, lines.size()); ++k) {
    body += key(style(k), printable(named[k].name));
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
  Markup rows("<tr><th>term<th>coefficient<th>standardised<th>");
  for (const NamedCoefficient& own : std::span(named).first(std::min(kMaxRows, named.size()))) {
    rows += Markup("<tr><td>{}<td>{:.5g}<td>{:.3g}{}", printable(own.name), own.value,
                   own.standardised, bar_cell(own.standardised / std::abs(named[0].standardised)));
  }
  return figure(
      "Largest coefficients", Markup(R"(<table class="numbers">{}</table>)", rows),
      "A standardised one is the effect of one standard deviation of its term." + whose(run));
}

}  // namespace glmsweep::io
