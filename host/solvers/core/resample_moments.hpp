// The moments of resamples. Each has all rows with weights of its own, so together their sums are
// two matrix products, X' W and (X o X)' W, with a column of W for each.
#pragma once

#include "host/solvers/core/moments.hpp"

namespace glmsweep::detail {

/// As measure_moments(), with a segment for each split. Gram matrices are float64.
Moments measure_resamples(const Problem& problem, Index terms, bool has_grams);

}  // namespace glmsweep::detail
