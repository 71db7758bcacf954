// The permutation test, the stability paths and the outer folds of nested validation.
#include <algorithm>
#include <array>
#include <cmath>

#include "host/base/names.hpp"
#include "host/io/report/figures.hpp"
#include "host/io/report/summary.hpp"
#include "host/io/run/json_files.hpp"
#include "host/io/run/resampling.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

/// Up to `most` of the points that share a path with this one, as indices into Result::points.
std::vector<Index> points_along_path(const Result& result, Index point, Index most) {
  const auto path =
      std::ranges::equal_range(result.points, result.points[point].path, {}, &Point::path);
  std::vector<Index> points = spread_evenly(std::ssize(path), most);
  for (Index& place : points) place += path.begin() - result.points.begin();
  *std::ranges::lower_bound(points, point) = point;
  return points;
}

}  // namespace

Markup null_distribution(const Run& run) {
  const Result& result = run.result;
  if (!result.permutations) return {};
  const Permutations& test = *result.permutations;
  const size_t targets = test.observed.size();
  const auto target = static_cast<size_t>(most_predictable_target(test));
  std::vector<double> scores;
  for (size_t k = target; k < test.scores.size(); k += targets) {
    if (std::isfinite(test.scores[k])) scores.push_back(test.scores[k]);
  }
  const double observed = test.observed[target];
  if (scores.empty() || !std::isfinite(observed)) return {};

  const std::array extremes = {observed, std::ranges::min(scores), std::ranges::max(scores)};
  const Axis x = Axis::linear(fmt::format("best validation {}", name_of(result.metric)), extremes);
  Chart chart = histogram(x, scores, "shuffle");
  chart.mark_x(observed, "observed: " + shown_number(observed, 4));

  std::string caption = fmt::format(
      "The bars are what the whole search scores by chance, when y is shuffled. The p-value is "
      "{:.3g}.",
      test.p_values[target]);
  if (targets > 1) {
    caption += fmt::format(
        " This is {}, the target with the least family-wise p-value, {:.3g}. targets.csv has them "
        "all.",
        quote(run.schema.targets[target].name), test.family_wise_p_values[target]);
  }
  return figure("Permutation test", chart.svg("Scores of the shuffles"), caption);
}

Markup stability_paths(const Run& run) {
  constexpr Index kMaxTerms = 40;
  constexpr Index kMaxPoints = 50;
  const Result& result = run.result;
  if (!result.stability) return {};
  const Stability& stability = *result.stability;
  const std::vector<Index> places = points_along_path(result, stability.point, kMaxPoints);
  std::vector<Point> points;
  for (const Index place : places) points.push_back(result.points[place]);
  const std::vector<Index> terms = most_stable_terms(stability, kMaxTerms);
  const auto is_coloured = [&](size_t k) { return k < kColours && is_stable(stability, terms[k]); };
  const auto style = [&](size_t k) { return is_coloured(k) ? colour_style(k) : "faint"; };
  const auto name = [&](size_t k) {
    return printable(term_name(result.model.terms[terms[k]], run.schema));
  };

  Chart chart(lambda_axis(points), Axis::linear("selection frequency", std::array{0.0, 1.0}));
  // The most stable terms come last, so that they lie on top.
  for (size_t k = terms.size(); k-- > 0;) {
    std::vector<Spot> line;
    for (const Index place : places)
      line.push_back({result.points[place].lambda, frequency_at(stability, place, terms[k])});
    chart.line(line, style(k), name(k));
  }
  chart.mark_y(stability.threshold, "threshold");
  chart.mark_x(result.points[stability.point].lambda,
               fmt::format("λ {:.3g}", result.points[stability.point].lambda));
  Markup body = chart.svg("Selection frequencies by λ");
  for (size_t k = 0; k < terms.size() && is_coloured(k); ++k) body += key(style(k), name(k));

  const std::string path = path_label(result, points[0]);
  return figure(
      "Stability paths", body,
      fmt::format("The share of {} that select each term{}. A term is stable if it reaches the "
                  "threshold at or above the marked λ, {:.3g}. This shows {} of {}, and up to {} "
                  "stable ones in colour.",
                  counted(stability.half_samples, "half-sample"),
                  path.empty() ? "" : ", with " + path, result.points[stability.point].lambda,
                  terms.size(), counted(std::ssize(stability.highest), "term"), kColours));
}

Markup outer_folds(const Run& run) {
  constexpr size_t kMaxRows = 12;
  const Result& result = run.result;
  if (!result.nested) return {};
  const Nested& nested = *result.nested;
  const size_t folds = nested.scores.size();
  // Several targets each make their own choice in a fold, so only their mean score is shown.
  const bool shows_choice = result.chosen.size() == 1;
  Markup rows("<tr><th>outer fold<th>{}{}", name_of(result.metric),
              shows_choice ? Markup("<th>λ<th>l1-ratio<th>degree") : Markup());
  for (size_t k = 0; k < std::min(folds, kMaxRows); ++k) {
    rows += Markup("<tr><td>{}<td>{}", k + 1, shown_number(nested.scores[k], 5));
    if (!shows_choice) continue;
    const Point& point = nested.chosen[k];
    rows += Markup("<td>{:.3g}<td>{:.3g}<td>{}", point.lambda, point.l1_ratio, point.degree);
  }
  return figure("Nested validation", table(rows),
                fmt::format("Each fold scores the model that a whole search chose without it. The "
                            "mean is {}.{}",
                            shown_number(nested.mean, 5),
                            folds > kMaxRows ? " run.json has all the folds." : ""));
}

}  // namespace glmsweep::io
