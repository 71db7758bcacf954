// Result::traces: a few coefficients along one path, small enough to draw whatever the model's
// size.
#pragma once

#include "host/solvers/core/solved_batch.hpp"

namespace glmsweep::detail {

/// For the batch's first target, whose chosen point is `chosen`. `scales` has an entry a term.
std::vector<Trace> trace_coefficients(const SolvedBatch& batch, std::span<const GridPath> grid,
                                      Index chosen, std::span<const double> scales);

}  // namespace glmsweep::detail
