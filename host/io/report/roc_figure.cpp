// ROC curves: how well the probability of a class ranks its rows above the others.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "host/io/report/figures.hpp"

namespace glmsweep::io {
namespace {

struct RocCurve {
  /// The true positive rate at a false positive rate, and the highest if the curve rises there.
  double height_at(double x) const {
    const auto next = std::ranges::upper_bound(corners, x, {}, &Spot::x);
    if (next == corners.end()) return 1;
    const Spot last = next[-1];
    return std::lerp(last.y, next->y, (x - last.x) / (next->x - last.x));
  }

  /// The position of its class.
  Index positive = 0;
  /// From (0, 0) to (1, 1). There are none unless the class and the rest both have rows.
  std::vector<Spot> corners = {};
  double area = 0;
};

/// The curve turns only at the probabilities of the class's own rows. So just those are sorted, and
/// the other rows are counted between them. That keeps many classes cheap.
RocCurve roc_curve(const Predictions& predictions, Index positive) {
  const auto is_positive = [&](Index row) {
    return predictions.truth[row] == static_cast<double>(positive);
  };
  std::vector<double> cuts;
  for (Index row = 0; row < predictions.rows(); ++row) {
    if (is_positive(row)) cuts.push_back(predictions.probability(row, positive));
  }
  if (cuts.empty() || std::ssize(cuts) == predictions.rows()) return {};
  std::ranges::sort(cuts, std::greater());
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());

  // Step 2k has the weight between cut k and the one before, and step 2k + 1 that at cut k.
  std::vector<Spot> steps(2 * cuts.size() + 1, Spot{0, 0});
  for (Index row = 0; row < predictions.rows(); ++row) {
    const double probability = predictions.probability(row, positive);
    const auto cut = std::ranges::lower_bound(cuts, probability, std::greater());
    const bool is_at_cut = cut != cuts.end() && *cut == probability;
    Spot& step = steps[2 * (cut - cuts.begin()) + (is_at_cut ? 1 : 0)];
    (is_positive(row) ? step.y : step.x) += predictions.weights[row];
  }
  RocCurve curve{positive, {{0, 0}}};
  Spot total{0, 0};
  for (const Spot step : steps) {
    curve.area += step.x * (total.y + step.y / 2);
    total = {total.x + step.x, total.y + step.y};
    curve.corners.push_back(total);
  }
  if (!(total.x * total.y > 0)) return {};
  curve.area /= total.x * total.y;
  for (Spot& corner : curve.corners) corner = {corner.x / total.x, corner.y / total.y};
  return curve;
}

/// Leaves out the corners that are too near their neighbours to be seen.
std::vector<Spot> visible_corners(std::span<const Spot> corners) {
  constexpr double kMinStep = 0.01;
  const auto are_apart = [](Spot from, Spot to) {
    return to.x - from.x + to.y - from.y > kMinStep;
  };
  std::vector<Spot> kept = {corners.front()};
  for (size_t k = 1; k + 1 < corners.size(); ++k) {
    if (are_apart(kept.back(), corners[k]) || are_apart(corners[k], corners[k + 1]))
      kept.push_back(corners[k]);
  }
  kept.push_back(corners.back());
  return kept;
}

RocCurve mean_curve(std::span<const RocCurve> curves) {
  constexpr int kSteps = 100;
  const auto count = static_cast<double>(curves.size());
  RocCurve mean{.corners = {{0, 0}}};
  for (const RocCurve& curve : curves) mean.area += curve.area / count;
  for (int k = 0; k <= kSteps; ++k) {
    // The curves bend most near 0, so the steps are finest there.
    Spot spot{std::pow(static_cast<double>(k) / kSteps, 2), 0};
    for (const RocCurve& curve : curves) spot.y += curve.height_at(spot.x) / count;
    mean.corners.push_back(spot);
  }
  return mean;
}

}  // namespace

Markup roc_curves(const Run& run, const Predictions& predictions) {
  const Index classes = std::ssize(run.result.model.classes);
  std::vector<RocCurve> curves;
  // Of two classes, the first one's curve would mirror the second's.
  for (Index k = classes == 2 ? 1 : 0; k < classes; ++k) {
    RocCurve curve = roc_curve(predictions, k);
    if (!curve.corners.empty()) curves.push_back(std::move(curve));
  }
  if (curves.empty()) return {};
  std::ranges::stable_sort(curves, {}, &RocCurve::area);

  constexpr std::array kRates = {0.0, 1.0};
  Chart chart(Axis::linear("false positive rate", kRates),
              Axis::linear("true positive rate", kRates));
  chart.polyline(std::array{Spot{0, 0}, Spot{1, 1}}, "guide", "chance");
  Markup legend;
  const auto draw = [&](const RocCurve& curve, std::string_view style, std::string_view name) {
    const std::string label = fmt::format("{}: area {:.4f}", name, curve.area);
    chart.polyline(visible_corners(curve.corners), style, label);
    legend += key(style, label);
  };
  const size_t drawn = std::min(kColours, curves.size());
  for (size_t k = 0; k < drawn; ++k)
    draw(curves[k], colour_style(k), "class " + class_label(run, curves[k].positive));
  if (curves.size() > 1)
    draw(mean_curve(curves), "mean", fmt::format("mean of {} classes", curves.size()));

  std::string caption = classes > 2 ? "Each class is set against the rest. " : "";
  if (drawn < curves.size())
    caption += fmt::format("The {} with the least area are drawn. ", drawn);
  return figure(
      curves.size() > 1 ? "ROC curves" : "ROC curve",
      Markup("{}{}", chart.svg("True against false positives"), legend),
      caption + "Chance has the area 0.5, and a perfect ranking 1. " + predictions.origin);
}

}  // namespace glmsweep::io
