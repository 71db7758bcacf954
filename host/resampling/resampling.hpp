// What follows a search: permutations, stability selection, the bootstrap and nested validation.
#pragma once

#include "host/search/search.hpp"

namespace glmsweep::detail {

/// Throws InputError for options that contradict each other or the data, before any work is done.
void check_resampling(const Options& options, const Target& target, std::span<const GridPath> grid,
                      const ValidationPlan& validation);

/// The models that the progress counts for all replicates.
Index count_replicate_models(const Options& options, const Target& target,
                             std::span<const GridPath> grid, const ValidationPlan& validation);

/// Adds what the options ask for to the result of a finished search, in which this rank had all
/// rows. `planned` is its grid before it got its automatic lists.
void resample(const SearchInput& input, std::span<const GridPath> planned, Result& result);

}  // namespace glmsweep::detail
