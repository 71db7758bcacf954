// Solves a grid on a batch of resamples. Each is one more split of a partition: it has all rows,
// and gives each the weight of as many copies as it drew. So it is one more column of the solvers'
// products, and starts from the fit to all rows as a fold does.
#pragma once

#include "host/resampling/replicates.hpp"

namespace glmsweep::detail {

/// The most resamples of a batch.
Index resamples_at_once(const SearchInput& input, std::span<const GridPath> grid);

/// How often a replicate has each row. Several threads may call it at once.
using DrawRows = std::function<std::vector<double>(Index replicate)>;
/// Adds to the entries of a replicate what it takes from a target's models. They are those of
/// `split` in `fits`.
using TakeModels = std::function<void(Index replicate, Index target, const Fits& fits, Index split,
                                      Nonzeros& entries)>;

/// `outer` is the finished search's input, and `grid` has its lambdas.
std::vector<ReplicateResult> solve_resamples(const SearchInput& outer, InnerSearch& inner,
                                             std::span<GridPath> grid,
                                             std::span<const Index> replicates,
                                             const DrawRows& draw, const TakeModels& take);

}  // namespace glmsweep::detail
