// The four kinds of resampling. `result` is that of the finished search, `planned` is its grid
// before it got its automatic lists, and `models` is what the progress counts for the job.
#pragma once

#include "host/resampling/replicates.hpp"

namespace glmsweep::detail {

Permutations test_by_permutation(Replicates& replicates, std::span<const GridPath> planned,
                                 const Result& result, Index models);
Stability select_stable_terms(Replicates& replicates, const Result& result, Index models);
Bootstrap bootstrap_chosen(Replicates& replicates, const Result& result, Index models);
Nested validate_nested(Replicates& replicates, std::span<const GridPath> planned,
                       const Result& result, Index models);

/// The points that stability selection solves: those with an L1 penalty.
std::vector<GridPath> selecting_paths(std::span<const GridPath> grid);

/// Throws InputError unless every outer fold can be searched.
void check_nested(const Options& options, const Target& target, std::span<const GridPath> grid,
                  const ValidationPlan& validation);

}  // namespace glmsweep::detail
