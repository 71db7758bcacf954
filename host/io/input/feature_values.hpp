// The options that give a value for each feature: penalty factors, bounds, groups and bands.
// Every function throws InputError for a fault in the value or its file.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/io/input/schema.hpp"

namespace glmsweep::io {

/// `value` is a file, whose numbers are returned as they are, or else "COLUMN=F,COLUMN=F", which
/// gives a factor for each of `features`: 1 unless it is listed.
std::vector<double> read_penalty_factors(const std::string& value, const Columns& columns,
                                         std::span<const Index> features);

/// Likewise, but `value` may also be one number. Numbers may be infinite, and a feature that is not
/// listed gets `unbounded`.
std::vector<double> read_bounds(std::string_view option, const std::string& value, double unbounded,
                                const Columns& columns, std::span<const Index> features);

/// A number for each feature, which those of one group or band share.
struct FeatureLabels {
  std::vector<Index> numbers;
  /// Empty if the file had whole numbers. Otherwise the sorted texts that `numbers` count through.
  std::vector<std::string> names = {};
};

/// The file has a label for each input or for each feature.
FeatureLabels read_feature_labels(std::string_view option, const FilePath& file,
                                  std::span<const Variable> inputs);

/// The indicators of each text column are a group, and every other feature is one alone.
std::vector<Index> groups_of_categories(std::span<const Variable> inputs);

/// If there is one value for each input, repeats it for that input's indicators. A list of any
/// other length is returned as it is.
template <class T>
std::vector<T> spread_over_indicators(std::vector<T> values, std::span<const Variable> inputs) {
  if (values.size() != inputs.size()) return values;
  std::vector<T> spread;
  for (size_t k = 0; k < inputs.size(); ++k)
    spread.insert(spread.end(), inputs[k].width(), values[k]);
  return spread;
}

}  // namespace glmsweep::io
