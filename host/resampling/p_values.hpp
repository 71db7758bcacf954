// From the best scores of the shuffles to p-values.
#pragma once

#include "glmsweep/result.hpp"

namespace glmsweep::detail {

/// Fills both kinds of p-value from the scores. Scores that differ by no more than the share
/// `rounding` are ties, and a tie counts against the observed score.
void add_p_values(Permutations& test, Metric metric, double rounding);

}  // namespace glmsweep::detail
