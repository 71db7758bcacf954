// The few lines that tell a user what a fit found.
#pragma once

#include <string>
#include <vector>

#include "host/io/run/run.hpp"

namespace glmsweep::io {

struct SummaryLine {
  const char* label;
  std::string text;
};

std::vector<SummaryLine> summarise(const Run& run);

/// Empty if no rows were dropped.
std::string describe_dropped(const Provenance& source);

/// Each band's weight in the chosen model, as a mean over the targets. The heaviest comes first.
std::vector<std::pair<std::string, double>> mean_band_weights(const Run& run);

/// A coefficient of the chosen model, and its change over one standard deviation of its term.
struct NamedCoefficient {
  std::string name;
  double value;
  double standardised;
};

/// One for each of Result::traces.
std::vector<NamedCoefficient> name_traces(const Run& run);

}  // namespace glmsweep::io
