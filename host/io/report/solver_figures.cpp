// How the sweep itself went.
#include <algorithm>
#include <map>

#include "host/io/report/figures.hpp"

namespace glmsweep::io {

Markup certificates(const Run& run) {
  constexpr double kColumns = 200;
  constexpr double kMin = 1e-17;
  constexpr double kMax = 1e3;
  const Result& result = run.result;
  const Index converged = std::ranges::count(result.points, true, &Point::converged);
  const auto [least, most] = std::ranges::minmax(result.points, {}, &Point::lambda);
  // One dot would add nothing to the summary's line.
  if (least.lambda == most.lambda && converged == std::ssize(result.points)) return {};
  const Axis x = lambda_axis(result.points);
  const double tolerance = run.options.tolerance_in_use();
  // The worst point in each thin column of the chart.
  std::map<int, const Point*> worst;
  for (const Point& point : result.points) {
    const Point*& own = worst[static_cast<int>(x.share(point.lambda) * kColumns)];
    if (own == nullptr ||
        std::pair(!point.converged, point.kkt) > std::pair(!own->converged, own->kkt)) {
      own = &point;
    }
  }
  const auto height = [&](const Point& point) {
    return point.kkt < kMax ? std::max(point.kkt, kMin) : kMax;
  };
  std::vector<double> values = {tolerance / 10, tolerance * 10};
  for (const auto& entry : worst) values.push_back(height(*entry.second));
  Chart chart(x, Axis::logarithmic("kkt", values));
  chart.mark_y(tolerance, "tolerance");
  for (const auto& entry : worst) {
    const Point& point = *entry.second;
    chart.dot({point.lambda, height(point)}, point.converged ? "c0" : "c3");
  }
  Markup body = chart.svg("Certificates by λ");
  if (converged > 0) body += key("c0", "converged");
  if (converged < std::ssize(result.points)) body += key("c3", "not converged");
  return figure("Convergence", body,
                fmt::format("The worst optimality certificate at each λ, over all fits. {} of {} "
                            "points converged in every fit.",
                            converged, result.points.size()));
}

Markup phase_times(const Run& run) {
  const Timing& seconds = run.result.seconds;
  std::vector<Phase> phases = {{"read", run.read_seconds}, {"device start", seconds.device_start}};
  phases.insert(phases.end(), seconds.phases.begin(), seconds.phases.end());
  if (run.result.verification) phases.push_back({"verify", seconds.verify});
  const double longest = std::ranges::max(phases, {}, &Phase::seconds).seconds;
  Markup rows("<tr><th>phase<th>seconds<th>");
  for (const auto& [name, own] : phases) {
    rows += Markup("<tr><td>{}<td>{:.3f}{}", name, own, bar_cell(own / longest));
  }
  return figure(
      "Time by phase", table(rows),
      fmt::format("The sweep took {:.3f} s on {}.", seconds.sweep, run.result.plan.device));
}

}  // namespace glmsweep::io
