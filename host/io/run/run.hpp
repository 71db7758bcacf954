// Everything that a run folder records. docs/run-folder.md describes the format.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "glmsweep/options.hpp"
#include "glmsweep/result.hpp"
#include "host/families/traits.hpp"
#include "host/io/input/input.hpp"

namespace glmsweep::io {

/// The "format" of model.json and run.json, by which a run folder is recognised.
inline constexpr const char* kRunFormat = "glmsweep-run";
/// Raised only when a file or key changes its meaning. Additions leave it alone.
inline constexpr int kRunFormatVersion = 1;
/// That of a model.json with joined columns, which does not list its features and terms.
inline constexpr int kJoinedModelVersion = 2;
/// That of a model.json with a log link, an offset or an exposure, whose columns may be joined too.
/// A reader of the earlier formats would predict such a model wrongly, or call it damaged.
inline constexpr int kLinkedModelVersion = 3;

/// The chosen model on the rows of --test.
struct TestScore {
  Index rows = 0;
  Index dropped_rows = 0;
  bool weighted = false;
  /// For each target, in Result::metric.
  std::vector<double> scores;
  /// For each of Result::other_scores, the mean over the targets.
  std::vector<double> others = {};
  std::optional<double> accuracy = {};
};

/// The mean of the values that are not NaN, or NaN if there are none.
inline double mean_of_defined(std::span<const double> values) {
  double sum = 0;
  double count = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    sum += value;
    ++count;
  }
  return count > 0 ? sum / count : NAN;
}

/// Views of a finished sweep and of what went into it.
struct Run {
  const detail::FamilyTraits& traits() const { return detail::traits_of(result.model.family); }
  bool has_intercept() const { return options.intercept && !traits().is_survival; }
  std::optional<double> accuracy() const {
    return result.error ? std::optional(1 - *result.error) : std::nullopt;
  }
  /// For the k-th of Result::bands.
  std::string band_name(std::size_t k) const {
    return schema.band_names.empty() ? std::to_string(result.bands[k]) : schema.band_names.at(k);
  }
  /// Those of the path that a target chose. Empty without bands.
  std::span<const double> chosen_band_weights(std::size_t target) const {
    const std::size_t bands = result.bands.size();
    const auto path = static_cast<std::size_t>(result.points[result.chosen[target]].path);
    return std::span(result.band_weights).subspan(path * bands, bands);
  }

  const InputRequest& request;
  const Schema& schema;
  const Provenance& source;
  const Options& options;
  const Result& result;
  double read_seconds = 0;
  std::optional<TestScore> test = {};
  /// The rows of the sweep and those of --test, for the report's figures of predictions. Without
  /// `data` it has none of those figures.
  const Dataset* data = nullptr;
  const Dataset* test_data = nullptr;
};

}  // namespace glmsweep::io
