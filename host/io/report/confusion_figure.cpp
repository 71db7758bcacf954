// Which classes the model takes for which.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "host/io/report/figures.hpp"
#include "host/io/report/summary.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

struct Confusions {
  double between(Index truth, Index predicted) const {
    const auto found = weights.find({truth, predicted});
    return found == weights.end() ? 0 : found->second;
  }

  /// The rows' weight for each true and predicted class that occur together.
  std::map<std::pair<Index, Index>, double> weights;
  /// For each true class.
  std::vector<double> totals;
};

Confusions count_confusions(const Predictions& predictions, Index classes) {
  Confusions counts{{}, std::vector<double>(classes)};
  for (Index row = 0; row < predictions.rows(); ++row) {
    Index likeliest = 0;
    for (Index k = 1; k < classes; ++k) {
      if (predictions.probability(row, k) > predictions.probability(row, likeliest)) likeliest = k;
    }
    const auto truth = static_cast<Index>(predictions.truth[row]);
    counts.weights[{truth, likeliest}] += predictions.weights[row];
    counts.totals[truth] += predictions.weights[row];
  }
  return counts;
}

std::string shown_share(double part, double whole) {
  return whole > 0 ? fmt::format("{:.1f}%", 100 * part / whole) : "-";
}

Markup confusion_matrix(const Run& run, const Confusions& counts) {
  constexpr Index kFewClasses = 4;
  constexpr double kNameWidth = 16;
  constexpr double kMaxLevelWidth = 36;
  const Index classes = std::ssize(counts.totals);
  const auto heading = [&](Index k) {
    const std::string name = class_label(run, k);
    return Markup(R"(<th title="{}"><span>{}</span>)", name, shorten(name, kNameWidth));
  };
  Markup headings;
  double width = 0;
  for (Index k = 0; k < classes; ++k) {
    headings += heading(k);
    width += std::min(kNameWidth, text_width(class_label(run, k)));
  }
  Markup rows(R"(<tr><td><th colspan="{}">predicted<tr class="{}"><th>true{}<th>recall)", classes,
              width > kMaxLevelWidth ? "upright" : "level", headings);
  for (Index truth = 0; truth < classes; ++truth) {
    rows += Markup("\n<tr>{}", heading(truth));
    const double total = counts.totals[truth];
    for (Index k = 0; k < classes; ++k) {
      const double weight = counts.between(truth, k);
      // The square root lets a rare mistake show.
      rows += Markup(R"(<td class="{}" style="--share:{:.2f}">{})", k == truth ? "hit" : "miss",
                     total > 0 ? std::sqrt(weight / total) : 0, shown_number(weight, 3));
    }
    rows += Markup("<td>{}", shown_share(counts.between(truth, truth), total));
  }
  return Markup(R"(<div class="wide"><table class="matrix {}">{}</table></div>)",
                classes <= kFewClasses ? "few" : "many", rows);
}

Markup commonest_confusions(const Run& run, const Confusions& counts) {
  constexpr size_t kMaxRows = 12;
  std::vector<std::pair<std::pair<Index, Index>, double>> mistakes;
  for (const auto& [pair, weight] : counts.weights) {
    if (pair.first != pair.second) mistakes.emplace_back(pair, weight);
  }
  if (mistakes.empty()) return Markup("<p>No row is taken for another class.</p>");
  std::ranges::stable_sort(mistakes, {}, [](const auto& mistake) { return -mistake.second; });
  mistakes.resize(std::min(kMaxRows, mistakes.size()));
  Markup rows("<tr><th>true → predicted<th>rows<th>of the class<th>");
  for (const auto& [pair, weight] : mistakes) {
    rows += Markup("\n<tr><td>{} → {}<td>{}<td>{}{}", class_label(run, pair.first),
                   class_label(run, pair.second), shown_number(weight, 3),
                   shown_share(weight, counts.totals[pair.first]),
                   bar_cell(weight / mistakes[0].second));
  }
  return table(rows);
}

}  // namespace

std::string class_label(const Run& run, Index k) {
  return printable(run.schema.class_name(run.result.model.classes[k]));
}

Markup confusions(const Run& run, const Predictions& predictions) {
  constexpr Index kMaxMatrixClasses = 12;
  const Index classes = std::ssize(run.result.model.classes);
  if (classes == 0 || predictions.rows() == 0) return {};
  const Confusions counts = count_confusions(predictions, classes);
  double right = 0;
  for (Index k = 0; k < classes; ++k) right += counts.between(k, k);
  const std::string caption = fmt::format(
      "Each row is given its likeliest class, which is right for {}. {}",
      shown_share(right, std::accumulate(counts.totals.begin(), counts.totals.end(), 0.0)),
      predictions.origin);
  if (classes <= kMaxMatrixClasses)
    return figure("Confusion matrix", confusion_matrix(run, counts), caption);
  return figure(fmt::format("Commonest confusions of {} classes", classes),
                commonest_confusions(run, counts), caption);
}

}  // namespace glmsweep::io
