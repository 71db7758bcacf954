// How the scores and the choices of several targets are distributed.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "host/base/names.hpp"
#include "host/io/report/figures.hpp"
#include "host/io/report/summary.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

/// Counts the targets by one member of their chosen points. Empty if the grid has one value of it.
template <class T>
Markup count_choices(const Run& run, T Point::*member, const Axis& x, std::string_view caption) {
  constexpr size_t kMaxBars = 120;
  constexpr double kMaxBarWidth = 0.04;
  if (has_one_choice(run)) return {};
  std::set<T> distinct;
  for (const Point& point : run.result.points) distinct.insert(point.*member);
  if (distinct.size() < 2) return {};
  std::vector<double> values;
  for (const Point& point : run.result.chosen_points) values.push_back(point.*member);
  // Each of the grid's values gets its own bar, because equal bins would hold unequal numbers of
  // them. Bins are used only if there are too many.
  const double width = std::min(kMaxBarWidth, 0.85 / static_cast<double>(distinct.size()));
  const Chart chart = distinct.size() > kMaxBars ? histogram(x, values, "target")
                                                 : bar_chart(x, values, width, "target");
  return figure("The chosen " + x.title, chart.svg("Targets by their chosen " + x.title), caption);
}

}  // namespace

Markup target_scores(const Run& run) {
  constexpr double kWidestLinear = 100;
  const Result& result = run.result;
  const Index targets = std::ssize(result.chosen_points);
  if (targets < 2) return {};
  std::vector<double> scores;
  for (const Point& point : result.chosen_points) {
    const double score = result.splits > 0 ? point.cv_mean : point.train_mean;
    if (std::isfinite(score)) scores.push_back(score);
  }
  if (scores.empty()) return {};
  std::ranges::sort(scores);
  const size_t count = scores.size();
  const double median = std::midpoint(scores[(count - 1) / 2], scores[count / 2]);
  std::string caption =
      fmt::format("Each target is scored at its chosen point. The scores run from {} to {}.",
                  shown_number(scores.front(), 4), shown_number(scores.back(), 4));
  if (const Index undefined = targets - std::ssize(scores); undefined > 0)
    caption += fmt::format(" This leaves out {} with no score.", counted(undefined, "target"));

  const std::string title =
      fmt::format("{} {}", result.splits > 0 ? "validation" : "training", name_of(result.metric));
  // An r2 has no floor, and a loss has the scale of its target. Neither may flatten the rest.
  const bool is_r2 = result.metric == Metric::r2;
  if (is_r2 && scores.front() < -1 && median > -1) {
    for (double& score : scores) score = std::max(score, -1.0);
    caption += " The first bar holds all below −1.";
  }
  const bool is_wide = !is_r2 && !detail::traits_of(result.metric).is_bounded &&
                       scores.front() > 0 && scores.back() > kWidestLinear * scores.front();
  Chart chart = histogram(is_wide ? Axis::logarithmic(title, scores) : Axis::linear(title, scores),
                          scores, "target");
  chart.mark_x(median, "median: " + shown_number(median, 4));
  return figure("The targets' scores", chart.svg("Targets by their score"),
                caption + " targets.csv has them all.");
}

Markup chosen_lambdas(const Run& run) {
  return count_choices(
      run, &Point::lambda, lambda_axis(run.result.points),
      "Each target has its own. A pile at either end means that the grid may be too narrow.");
}

Markup chosen_degrees(const Run& run) {
  return count_choices(run, &Point::degree, degree_axis(run.result.points),
                       "A pile at the highest degree means that a higher one may be worth a try.");
}

}  // namespace glmsweep::io
