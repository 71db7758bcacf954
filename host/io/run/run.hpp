// Everything that a run folder records. docs/run-folder.md describes the format.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "glmsweep/options.hpp"
#include "glmsweep/result.hpp"
#include "host/io/input/input.hpp"

namespace glmsweep::io {

/// The "format" of model.json and run.json, by which a run folder is recognised.
inline constexpr const char* kRunFormat = "glmsweep-run";
/// Raised only when a file or key changes its meaning. Additions leave it alone.
inline constexpr int kRunFormatVersion = 1;
/// That of a model.json with joined columns, which does not list its features and terms.
inline constexpr int kJoinedModelVersion = 2;

/// The chosen model on the rows of --test.
struct TestScore {
  Index rows = 0;
  Index dropped_rows = 0;
  bool weighted = false;
  /// For each target, in Result::metric.
  std::vector<double> scores;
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
  const InputRequest& request;
  const Schema& schema;
  const Provenance& source;
  const Options& options;
  const Result& result;
  double read_seconds = 0;
  std::optional<TestScore> test = {};
};

}  // namespace glmsweep::io
