// The value of --penalty-factors.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/io/input/schema.hpp"

namespace glmsweep::io {

/// `value` is a file, whose numbers are returned as they are, or else "COLUMN=F,COLUMN=F", which
/// gives a factor for each of `features`: 1 unless it is listed. Throws InputError.
std::vector<double> read_penalty_factors(const std::string& value, const Columns& columns,
                                         std::span<const Index> features);

/// If there is one factor for each input, repeats it for that input's indicators. A list of any
/// other length is returned as it is.
std::vector<double> spread_over_indicators(std::vector<double> factors,
                                           std::span<const Variable> inputs);

}  // namespace glmsweep::io
