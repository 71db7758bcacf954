// How the scores vary over the grid.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "host/base/names.hpp"
#include "host/io/report/figures.hpp"

namespace glmsweep::io {
namespace {

using Points = std::span<const Point>;

std::vector<Points> split_into_paths(Points points) {
  std::vector<Points> paths;
  while (!points.empty()) {
    const auto end = std::ranges::upper_bound(points, points[0].path, {}, &Point::path);
    paths.emplace_back(points.begin(), end);
    points = {end, points.end()};
  }
  return paths;
}

/// Such a score lies between 0 and 1.
bool is_concordance(Metric metric) { return metric == Metric::auc || metric == Metric::cindex; }

/// The validation score, or else the training score, with the sign that makes smaller better.
double badness(const Result& result, const Point& point) {
  const double score = result.splits > 0 ? point.cv_mean : point.train_mean;
  if (std::isnan(score)) return HUGE_VAL;
  return result.metric == Metric::r2 || is_concordance(result.metric) ? -score : score;
}

bool has_one_choice(const Run& run) {
  return run.result.chosen.size() == 1 || run.options.select_shared || run.result.splits == 0;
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
  const char* name = name_of(result.metric);
  if (result.metric == Metric::r2) {
    // An overfitted model's r2 has no floor, and would flatten the rest.
    const double floor = std::min(-1.0, -2 * badness(result, best_of(result, points)));
    for (double& value : values) value = std::max(value, floor);
  } else if (!is_concordance(result.metric) && result.metric != Metric::error) {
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

Markup score_curves(const Run& run) {
  constexpr Index kMaxDrawn = 250;
  constexpr Index kMaxLabels = 5;
  const Result& result = run.result;
  const Point& focus = focus_of(run);
  const std::vector<Points> paths = split_into_paths(result.points);
  // With one lambda a path, as when only the degree is chosen, the curve runs across the paths.
  const bool is_across = paths.size() > 1 && paths.size() == result.points.size();
  const Points shown = is_across ? Points(result.points) : paths[focus.path];
  const auto x_of = [&](const Point& point) {
    return is_across ? static_cast<double>(point.path) : point.lambda;
  };
  std::vector<std::string> labels(is_across ? shown.size() : 0);
  for (const Index k : spread_evenly(std::ssize(labels), kMaxLabels)) {
    labels[k] = path_label(result, shown[k]);
  }
  Chart chart(is_across ? Axis::listed("", labels) : lambda_axis(shown), score_axis(result, shown));

  std::vector<Spot> training;
  std::vector<Spot> validation;
  std::vector<Spot> band;
  for (const Index k : spread_evenly(std::ssize(shown), kMaxDrawn)) {
    const Point& point = shown[k];
    training.push_back({x_of(point), point.train_mean});
    validation.push_back({x_of(point), point.cv_mean});
    band.push_back({x_of(point), point.cv_mean + point.cv_se});
    band.insert(band.begin(), {x_of(point), point.cv_mean - point.cv_se});
  }
  chart.area(band, "band");
  chart.line(training, "c1");
  chart.line(validation, "c0");
  Markup legend = key("c1", "training");
  if (const Point& best = best_of(result, shown); !std::isnan(best.cv_mean)) {
    legend += key("c0", std::isnan(best.cv_se) ? "validation" : "validation ± 1 standard error");
    chart.mark_x(x_of(best), is_across ? "min" : fmt::format("min: λ {:.3g}", best.lambda), 0);
    const auto within = std::ranges::find_if(shown, [&](const Point& point) {
      return badness(result, point) <= badness(result, best) + best.cv_se;
    });
    if (!is_across && within != shown.end()) {
      chart.mark_x(within->lambda, fmt::format("1se: λ {:.3g}", within->lambda), 1);
    }
  }
  if (has_one_choice(run)) {
    chart.dot({x_of(focus), std::isnan(focus.cv_mean) ? focus.train_mean : focus.cv_mean}, "ring",
              "chosen");
    legend += key("ring", "chosen");
  }
  std::string caption = is_across ? "" : "A larger λ is a simpler model. ";
  if (!is_across && paths.size() > 1)
    caption += fmt::format("This is {}. ", path_label(result, focus));
  if (result.chosen.size() > 1) caption += "Scores and standard errors are means over the targets.";
  return figure("Training and validation", Markup("{}{}", chart.svg("Scores"), legend), caption);
}

Markup grid_map(const Run& run) {
  constexpr Index kMaxRows = 18;
  constexpr Index kMaxCells = 50;
  const Result& result = run.result;
  const std::vector<Points> paths = split_into_paths(result.points);
  if (paths.size() < 2) return {};
  const Point& focus = focus_of(run);
  std::vector<Index> rows = spread_evenly(std::ssize(paths), kMaxRows);
  *std::ranges::lower_bound(rows, focus.path) = focus.path;
  std::vector<std::string> labels;
  for (const Index path : rows) labels.push_back(path_label(result, paths[path][0]));
  Chart chart(lambda_axis(result.points), Axis::listed("", labels), 150);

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

Markup chosen_lambdas(const Run& run) {
  constexpr double kBins = 40;
  const Result& result = run.result;
  if (has_one_choice(run)) return {};
  const Axis x = lambda_axis(result.points);
  // Each of the grid's lambdas gets its own bar, because equal bins would hold unequal numbers of
  // them. Bins are used only if there are too many.
  std::set<double> distinct;
  for (const Point& point : result.points) distinct.insert(point.lambda);
  const bool is_binned = static_cast<double>(distinct.size()) > 3 * kBins;
  const double width =
      is_binned ? 1 / kBins : std::min(0.04, 0.85 / static_cast<double>(distinct.size()));
  std::map<double, double> counts;
  for (const Point& point : result.chosen_points) {
    const double share = x.share(point.lambda);
    ++counts[is_binned ? (std::floor(share * kBins) + 0.5) / kBins : share];
  }
  std::vector<double> heights = {0, 7};
  for (const auto& entry : counts) heights.push_back(entry.second);
  Chart chart(x, Axis::linear("targets", heights));
  for (const auto& [centre, count] : counts) {
    chart.box({centre - width / 2, chart.y().share(0)},
              {centre + width / 2, chart.y().share(count)}, shade(0.25),
              fmt::format("{} targets", count));
  }
  return figure(
      "The chosen λ", chart.svg("Targets by their chosen λ"),
      "Each target has its own. A pile at either end means that the grid may be too narrow.");
}

}  // namespace glmsweep::io
