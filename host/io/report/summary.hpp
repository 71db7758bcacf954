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
/// The first of those lines, which say how the data was understood.
std::vector<SummaryLine> summarise_input(const Run& run);

/// A value of Model::classes: a number, or text in quotes.
std::string shown_class(const Schema& schema, double label);

/// "0.1" if the values are all the same, else "0.01 to 10 (median 0.1)". NaN is left out.
std::string describe_spread(std::vector<double> values, bool with_median = false);

/// The name of the metric, which with several targets says that it is their mean.
std::string metric_label(const Result& result);

/// For a table: a number to at least this many significant digits, or a dash for NaN.
std::string shown_number(double value, int digits);

/// Empty if no rows were dropped.
std::string describe_dropped(const Provenance& source);

/// Each band's weight in the chosen model, as a mean over the targets. The heaviest comes first.
std::vector<std::pair<std::string, double>> mean_band_weights(const Run& run);

/// A coefficient of the chosen model, and its change over one standard deviation of its term.
struct NamedCoefficient {
  /// It is printable().
  std::string name;
  double value;
  double standardised;
};

/// One for each of Result::traces.
std::vector<NamedCoefficient> name_traces(const Run& run);

}  // namespace glmsweep::io
