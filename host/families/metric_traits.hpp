// What kind of score each metric is, and its name. The arithmetic is in kernels/ops/select.
#pragma once

#include <array>
#include <charconv>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include "glmsweep/errors.hpp"
#include "glmsweep/options.hpp"

namespace glmsweep {
namespace detail {

struct MetricTraits {
  const char* name;
  bool is_larger_better = false;
  /// Whether it lies between -1 and 1.
  bool is_bounded = false;
  /// Whether it sees only the order of the predictions, which takes a sort.
  bool ranks_rows = false;
  /// Whether it compares rows with each other. Leave-one-out then gives one score for all rows.
  bool compares_rows = false;
  /// Rows that "have only" this get no score. It is null if any rows get one.
  const char* undefined_for = nullptr;
};

constexpr MetricTraits ranking_traits(const char* name, const char* undefined_for) {
  return {name, true, true, true, true, undefined_for};
}

/// In the order of Metric.
inline constexpr std::array kMetricTraits = {
    MetricTraits{"mse"},
    MetricTraits{"mae"},
    MetricTraits{.name = "r2", .is_larger_better = true, .undefined_for = "one value"},
    MetricTraits{"logloss"},
    MetricTraits{.name = "error", .is_bounded = true},
    ranking_traits("auc", "one class"),
    MetricTraits{"deviance"},
    ranking_traits("cindex", "times that cannot be compared"),
    MetricTraits{.name = "correlation",
                 .is_larger_better = true,
                 .is_bounded = true,
                 .compares_rows = true,
                 .undefined_for = "one value"},
    MetricTraits{.name = "balanced-error", .is_bounded = true},
    ranking_traits("average-precision", "one class")};

/// The k of top_k_error(k), or nothing for a metric that has a name of its own.
constexpr std::optional<Index> top_k_of(Metric metric) {
  if (static_cast<std::size_t>(metric) < kMetricTraits.size()) return {};
  return static_cast<Index>(metric) - static_cast<Index>(top_k_error(0));
}

constexpr const MetricTraits& traits_of(Metric metric) {
  return kMetricTraits.at(static_cast<std::size_t>(top_k_of(metric) ? Metric::error : metric));
}

constexpr bool is_larger_better(Metric metric) { return traits_of(metric).is_larger_better; }
constexpr bool ranks_rows(Metric metric) { return traits_of(metric).ranks_rows; }

}  // namespace detail

inline std::string name_of(Metric metric) {
  if (const auto k = detail::top_k_of(metric)) return "top" + std::to_string(*k) + "-error";
  return detail::traits_of(metric).name;
}

inline std::optional<Metric> metric_named(std::string_view name) {
  constexpr int kMaxK = 1'000'000;
  for (std::size_t m = 0; m < detail::kMetricTraits.size(); ++m) {
    if (name == detail::kMetricTraits.at(m).name) return static_cast<Metric>(m);
  }
  int k = 0;
  if (name.starts_with("top")) std::from_chars(name.begin() + 3, name.end(), k);
  if (k < 1 || k > kMaxK || name != name_of(top_k_error(k))) return {};
  return top_k_error(k);
}

/// From names with commas between them, of which the first chooses. Throws InputError.
inline void set_metrics(Options& options, const std::string& names) {
  std::vector<Metric> metrics;
  std::istringstream list(names + ',');
  for (std::string name; std::getline(list >> std::ws, name, ',');) {
    if (const auto metric = metric_named(name)) {
      metrics.push_back(*metric);
      continue;
    }
    std::string message = "there is no metric \"" + name + "\"; use ";
    for (const detail::MetricTraits& known : detail::kMetricTraits)
      message += std::string(known.name) + ", ";
    message += "or top5-error with any number for 5";
    throw InputError(name == "accuracy" ? message + "; error is 1 - accuracy" : message);
  }
  options.metric = metrics.front();
  options.other_metrics.assign(metrics.begin() + 1, metrics.end());
}

}  // namespace glmsweep
