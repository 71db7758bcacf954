// How the scores vary over the grid.
#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "host/base/names.hpp"
#include "host/io/report/figures.hpp"

namespace glmsweep::io {
namespace {

using Points = std::span<const Point>;

/// The stretches of points that share a path, or a degree.
template <class T>
std::vector<Points> split_by(Points points, T Point::*member) {
  std::vector<Points> parts;
  while (!points.empty()) {
    const auto end = std::ranges::upper_bound(points, points[0].*member, {}, member);
    parts.emplace_back(points.begin(), end);
    points = {end, points.end()};
  }
  return parts;
}

bool has_one_point_a_path(const Result& result) {
  return result.points.back().path + 1 == std::ssize(result.points);
}

/// The validation score, or else the training score, with the sign that makes smaller better.
double badness(const Result& result, const Point& point) {
  const double score = result.splits > 0 ? point.cv_mean : point.train_mean;
  if (std::isnan(score)) return HUGE_VAL;
  return detail::is_larger_better(result.metric) ? -score : score;
}

const Point& best_of(const Result& result, Points points) {
  return *std::ranges::min_element(points, {}, [&](const Point& point) {
    return std::pair(badness(result, point), -point.lambda);
  });
}

/// The chosen point, or the best on average if each target chose its own.
const Point& focus_of(const Run& run) {
  const Result& result = run.result;
  return has_one_choice(run) ? result.points[result.chosen[0]] : best_of(result, result.points);
}

Axis score_axis(const Result& result, Points points) {
  constexpr double kWidestLinear = 30;
  std::vector<double> values;
  for (const Point& point : points) {
    for (const double value : {point.train_mean, point.cv_mean, point.cv_mean + point.cv_se,
                               point.cv_mean - point.cv_se}) {
      if (std::isfinite(value)) values.push_back(value);
    }
  }
  const std::string name = name_of(result.metric);
  if (result.metric == Metric::r2) {
    // An overfitted model's r2 has no floor, and would flatten the rest.
    const double floor = std::min(-1.0, -2 * badness(result, best_of(result, points)));
    for (double& value : values) value = std::max(value, floor);
  } else if (!detail::traits_of(result.metric).is_bounded) {
    const double best = badness(result, best_of(result, points));
    if (best > 0 &&
        std::ranges::any_of(values, [&](double x) { return x > kWidestLinear * best; })) {
      std::erase_if(values, [&](double value) { return value < best / 1e3; });
      // A deviance under exp(z) can be astronomical.
      for (double& value : values) value = std::min(value, best * 1e4);
      return Axis::logarithmic(name, values);
    }
  }
  return Axis::linear(name, values);
}

/// The first point that scores within one standard error of the best, or null if that has none.
const Point* first_within_error(const Result& result, Points points) {
  const Point& best = best_of(result, points);
  const auto within = std::ranges::find_if(points, [&](const Point& point) {
    return badness(result, point) <= badness(result, best) + best.cv_se;
  });
  return within == points.end() ? nullptr : &*within;
}

/// Draws the points' scores against one of their members, and returns the legend.
template <class T>
Markup draw_scores(const Run& run, Points points, T Point::*member, Chart& chart) {
  constexpr Index kMaxDrawn = 250;
  std::vector<Spot> training;
  std::vector<Spot> validation;
  std::vector<Spot> band;
  for (const Index k : spread_evenly(std::ssize(points), kMaxDrawn)) {
    const Point& point = points[k];
    const auto x = static_cast<double>(point.*member);
    training.push_back({x, point.train_mean});
    validation.push_back({x, point.cv_mean});
    band.push_back({x, point.cv_mean + point.cv_se});
    band.insert(band.begin(), {x, point.cv_mean - point.cv_se});
  }
  chart.area(band, "band");
  chart.line(training, "c1");
  chart.line(validation, "c0");
  Markup legend = key("c1", "training");
  if (const Point& best = best_of(run.result, points); !std::isnan(best.cv_mean))
    legend += key("c0", std::isnan(best.cv_se) ? "validation" : "validation ± 1 standard error");
  if (has_one_choice(run)) {
    const Point& focus = focus_of(run);
    chart.dot({static_cast<double>(focus.*member),
               std::isnan(focus.cv_mean) ? focus.train_mean : focus.cv_mean},
              "ring", "chosen");
    legend += key("ring", "chosen");
  }
  return legend;
}

Markup score_figure(const Run& run, std::string_view across, const Chart& chart,
                    const Markup& legend, std::string caption) {
  if (run.result.chosen.size() > 1) caption += " The curves are means over the targets.";
  return figure(
      fmt::format("{} by {}", run.result.splits > 0 ? "Training and validation" : "Training score",
                  across),
      Markup("{}{}", chart.svg(fmt::format("Scores by {}", across)), legend), caption);
}

/// From dark, for 0, to light, for 1.
std::string shade(double share) {
  constexpr std::array<std::array<double, 3>, 4> kStops = {
      {{18, 48, 102}, {30, 130, 170}, {140, 205, 190}, {245, 245, 215}}};
  const double place = std::clamp(share, 0.0, 0.999) * (kStops.size() - 1);
  const auto stop = static_cast<size_t>(place);
  std::string colour = "#";
  for (size_t k = 0; k < 3; ++k) {
    const double mixed = std::lerp(kStops[stop][k], kStops[stop + 1][k], place - std::floor(place));
    colour += fmt::format("{:02x}", std::lround(mixed));
  }
  return colour;
}

}  // namespace

bool has_one_choice(const Run& run) {
  return run.result.chosen.size() == 1 || run.options.select_shared || run.result.splits == 0;
}

std::string path_label(const Result& result, const Point& point) {
  std::set<int> degrees;
  std::set<double> ratios;
  for (const Point& other : result.points) {
    degrees.insert(other.degree);
    ratios.insert(other.l1_ratio);
  }
  if (std::cmp_less_equal(degrees.size() * ratios.size(), result.points.back().path)) {
    return fmt::format("path {}", point.path);
  }
  return fmt::format("{}{}{}", degrees.size() > 1 ? fmt::format("degree {}", point.degree) : "",
                     degrees.size() > 1 && ratios.size() > 1 ? ", " : "",
                     ratios.size() > 1 ? fmt::format("l1-ratio {:.3g}", point.l1_ratio) : "");
}

Markup lambda_curves(const Run& run) {
  const Result& result = run.result;
  const Point& focus = focus_of(run);
  const std::vector<Points> paths = split_by(result.points, &Point::path);
  const Points shown = paths[focus.path];
  if (shown.size() < 2) return {};
  Chart chart(lambda_axis(shown), score_axis(result, shown));
  const Markup legend = draw_scores(run, shown, &Point::lambda, chart);
  if (const Point& best = best_of(result, shown); !std::isnan(best.cv_mean)) {
    chart.mark_x(best.lambda, fmt::format("min: λ {:.3g}", best.lambda));
    if (const Point* within = first_within_error(result, shown))
      chart.mark_x(within->lambda, fmt::format("1se: λ {:.3g}", within->lambda));
  }
  std::string caption = "A larger λ is a simpler model.";
  if (paths.size() > 1) caption += fmt::format(" This is {}.", path_label(result, focus));
  return score_figure(run, "λ", chart, legend, caption);
}

Markup degree_curves(const Run& run) {
  const Result& result = run.result;
  std::vector<Point> shown;
  for (const Points own : split_by(result.points, &Point::degree))
    shown.push_back(best_of(result, own));
  if (shown.size() < 2) return {};
  Chart chart(degree_axis(shown), score_axis(result, shown));
  const Markup legend = draw_scores(run, shown, &Point::degree, chart);
  if (const Point& best = best_of(result, shown); !std::isnan(best.cv_mean)) {
    chart.mark_x(best.degree, fmt::format("min: {}", best.degree));
    const Point* within = first_within_error(result, shown);
    if (within != nullptr && within != &best)
      chart.mark_x(within->degree, fmt::format("within 1 standard error: {}", within->degree));
  }
  std::string caption = "A lower degree is a simpler model.";
  if (shown.size() < result.points.size()) caption += " Each degree is shown at its best point.";
  return score_figure(run, "degree", chart, legend, caption);
}

Markup path_curves(const Run& run) {
  constexpr Index kMaxLabels = 12;
  const Result& result = run.result;
  const Points points = result.points;
  if (!has_one_point_a_path(result) || split_by(points, &Point::degree).size() == points.size())
    return {};
  std::vector<std::string> labels(points.size());
  for (const Index k : spread_evenly(std::ssize(points), kMaxLabels))
    labels[k] = path_label(result, points[k]);
  Chart chart(Axis::listed("", labels), score_axis(result, points));
  const Markup legend = draw_scores(run, points, &Point::path, chart);
  if (const Point& best = best_of(result, points); !std::isnan(best.cv_mean))
    chart.mark_x(static_cast<double>(best.path), "min: " + path_label(result, best));
  return score_figure(run, "path", chart, legend, "Each path has one λ.");
}

Markup grid_map(const Run& run) {
  constexpr Index kMaxRows = 18;
  constexpr Index kMaxCells = 50;
  const Result& result = run.result;
  const std::vector<Points> paths = split_by(result.points, &Point::path);
  if (paths.size() < 2 || has_one_point_a_path(result)) return {};
  const Point& focus = focus_of(run);
  std::vector<Index> rows = spread_evenly(std::ssize(paths), kMaxRows);
  *std::ranges::lower_bound(rows, focus.path) = focus.path;
  std::vector<std::string> labels;
  for (const Index path : rows) labels.push_back(path_label(result, paths[path][0]));
  Chart chart(lambda_axis(result.points), Axis::listed("", labels));

  // By rank, since a few very bad scores would leave one colour for all the good ones.
  std::vector<double> sorted;
  for (const Point& point : result.points) sorted.push_back(badness(result, point));
  std::ranges::sort(sorted);
  for (size_t row = 0; row < rows.size(); ++row) {
    const Points path = paths[rows[row]];
    const std::vector<Index> cells = spread_evenly(std::ssize(path), kMaxCells);
    const auto x_of = [&](size_t k) { return chart.x().share(path[cells[k]].lambda); };
    const auto y = static_cast<double>(row);
    for (size_t k = 0; k < cells.size(); ++k) {
      const Point& point = path[cells[k]];
      const double left = k + 1 < cells.size() ? (x_of(k) + x_of(k + 1)) / 2 : x_of(k) - 0.02;
      const double right = k > 0 ? (x_of(k) + x_of(k - 1)) / 2 : x_of(k) + 0.02;
      const auto better = std::ranges::lower_bound(sorted, badness(result, point)) - sorted.begin();
      chart.box({left, chart.y().share(y - 0.46)}, {right, chart.y().share(y + 0.46)},
                shade(static_cast<double>(better) / static_cast<double>(sorted.size() - 1)),
                fmt::format("λ {:.3g}: {:.5g}", point.lambda,
                            result.splits > 0 ? point.cv_mean : point.train_mean));
    }
    if (rows[row] == focus.path) chart.dot({focus.lambda, y}, "ring");
  }
  return figure(
      "The grid", chart.svg("Scores by path and λ"),
      fmt::format(
          "Darker is a better {} {}, by rank; hover for the value. The ring is the {} point.{}",
          result.splits > 0 ? "validation" : "training", name_of(result.metric),
          has_one_choice(run) ? "chosen" : "best average",
          rows.size() < paths.size()
              ? fmt::format(" These are {} of {} paths.", rows.size(), paths.size())
              : ""));
}

}  // namespace glmsweep::io
