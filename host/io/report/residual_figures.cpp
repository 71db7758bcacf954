// How far the predicted amounts are from the observed ones.
#include <algorithm>
#include <array>
#include <cmath>

#include "host/io/report/figures.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

struct PredictedRow {
  double predicted;
  double observed;
  double weight;
};

/// The weighted means of some rows with similar predictions.
struct RowGroup {
  double predicted = 0;
  double observed = 0;
  /// Two standard errors of the mean residual, or NaN for one row.
  double margin = 0;
};

RowGroup mean_of_rows(std::span<const PredictedRow> rows) {
  double total = 0;
  for (const PredictedRow& row : rows) total += row.weight;
  RowGroup group;
  for (const auto& [predicted, observed, weight] : rows) {
    group.predicted += weight / total * predicted;
    group.observed += weight / total * observed;
  }
  const double residual = group.observed - group.predicted;
  double squares = 0;
  for (const auto& [predicted, observed, weight] : rows)
    squares += std::pow(weight / total * (observed - predicted - residual), 2);
  const auto count = static_cast<double>(rows.size());
  group.margin = count > 1 ? 2 * std::sqrt(squares * count / (count - 1)) : NAN;
  return group;
}

/// Cuts sorted rows into groups of about equal size. Equal predictions stay together.
std::vector<RowGroup> group_rows(std::span<const PredictedRow> rows, bool has_log_link) {
  constexpr Index kMaxGroups = 20;
  constexpr Index kMinGroupRows = 25;
  // The mean of rare counts is only as sure as the number of them that are not 0.
  const Index telling = std::ranges::count_if(
      rows, [&](const PredictedRow& row) { return !has_log_link || row.observed != 0; });
  const Index count = std::ssize(rows);
  const Index wanted = std::clamp<Index>(telling / kMinGroupRows, 1, kMaxGroups);
  std::vector<RowGroup> groups;
  for (Index k = 1, first = 0; first < count; ++k) {
    const double last = rows[k * count / wanted - 1].predicted;
    const Index end =
        std::ranges::upper_bound(rows, last, {}, &PredictedRow::predicted) - rows.begin();
    if (end > first) groups.push_back(mean_of_rows(rows.subspan(first, end - first)));
    first = end;
  }
  return groups;
}

/// What both figures draw.
struct Amounts {
  bool has_log_link;
  /// Each is a prediction and its observed value.
  std::vector<Spot> dots;
  std::vector<RowGroup> groups;
  std::string dots_label;
  std::string origin;

  Axis axis(std::string title, std::span<const double> values) const {
    return has_log_link ? Axis::logarithmic(std::move(title), values)
                        : Axis::linear(std::move(title), values);
  }
};

Markup observed_figure(const Amounts& amounts) {
  std::vector<double> predicted;
  std::vector<double> observed;
  for (const auto [x, y] : amounts.dots) {
    predicted.push_back(x);
    observed.insert(observed.end(), {x, y});
  }
  std::vector<Spot> means;
  for (const RowGroup& group : amounts.groups) {
    means.push_back({group.predicted, group.observed});
    observed.push_back(group.observed);
  }
  Chart chart(amounts.axis("predicted", predicted), amounts.axis("observed", observed));
  chart.scatter(amounts.dots);
  const auto [low, high] = std::ranges::minmax(predicted);
  chart.polyline(std::array{Spot{low, low}, Spot{high, high}}, "guide", "observed = predicted");
  for (const Spot mean : means) chart.dot(mean, "c3");
  return figure("Observed and predicted",
                Markup("{}{}{}", chart.svg("Observed by predicted values"),
                       key("c5", amounts.dots_label), key("c3", "mean of similar predictions")),
                "The means of a good model lie along the dashed line. " + amounts.origin);
}

/// Under a log link the spread grows with the mean, and the residuals of small counts lie on curves
/// that say nothing of the fit. So only groups are drawn there, and as ratios.
Markup residual_figure(const Amounts& amounts) {
  const bool is_ratio = amounts.has_log_link;
  const auto residual = [&](double predicted, double observed) {
    return is_ratio ? observed / predicted : observed - predicted;
  };
  const double ideal = residual(1, 1);
  std::vector<double> across;
  std::vector<double> heights = {ideal};
  const auto place = [&](double predicted, double observed) {
    across.push_back(predicted);
    heights.push_back(residual(predicted, observed));
    return Spot{across.back(), heights.back()};
  };
  std::vector<Spot> dots;
  if (!is_ratio) {
    for (const auto [predicted, observed] : amounts.dots)
      dots.push_back(place(predicted, observed));
  }
  std::vector<std::array<Spot, 3>> bars;
  for (const auto& [predicted, observed, margin] : amounts.groups) {
    bars.push_back({place(predicted, observed - margin), place(predicted, observed),
                    place(predicted, observed + margin)});
  }
  Chart chart(amounts.axis("predicted", across),
              Axis::linear(is_ratio ? "observed / predicted" : "observed − predicted", heights));
  chart.scatter(dots);
  chart.mark_y(ideal, "");
  for (const auto& [low, mean, high] : bars) {
    const std::string tip = fmt::format("{:.4g} at {:.4g}", mean.y, mean.x);
    chart.polyline(std::array{low, high}, "c3", tip);
    chart.dot(mean, "c3", tip);
  }
  return figure("Residuals",
                Markup("{}{}{}", chart.svg("Residuals by predicted values"),
                       is_ratio ? Markup() : key("c5", amounts.dots_label),
                       key("c3", "mean of similar predictions ± 2 standard errors")),
                fmt::format("A bend away from {} is a pattern that the model misses. {}", ideal,
                            amounts.origin));
}

}  // namespace

Markup residuals(const Run& run, const Predictions& predictions) {
  constexpr Index kMaxDots = 1000;
  if (run.traits().has_classes()) return {};
  const bool has_log_link = run.traits().has_log_link;
  std::vector<PredictedRow> rows;
  for (Index row = 0; row < predictions.rows(); ++row) {
    const double value = predictions.values[row];
    if (std::isfinite(value) && (value > 0 || !has_log_link))
      rows.push_back({value, predictions.truth[row], predictions.weights[row]});
  }
  if (rows.empty()) return {};
  std::ranges::stable_sort(rows, {}, &PredictedRow::predicted);

  Amounts amounts{has_log_link, {}, group_rows(rows, has_log_link), "row", predictions.origin};
  for (const Index k : spread_evenly(std::ssize(rows), kMaxDots))
    amounts.dots.push_back({rows[k].predicted, rows[k].observed});
  if (amounts.dots.size() < rows.size())
    amounts.dots_label = fmt::format("{} of the rows", amounts.dots.size());
  if (const Index lost = predictions.rows() - std::ssize(rows); lost > 0) {
    amounts.origin += fmt::format(" This leaves out {} beyond the range of float64.",
                                  counted(lost, "prediction"));
  }
  return Markup("{}{}", observed_figure(amounts), residual_figure(amounts));
}

}  // namespace glmsweep::io
