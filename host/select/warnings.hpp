// What the user should know about a finished sweep.
#pragma once

#include "host/select/scores.hpp"

namespace glmsweep::detail {

/// Adds to the warnings of `result`, whose points and model are filled. `best` has the best score.
void add_warnings(const Options& options, std::span<const GridPath> grid, const Solution& solution,
                  Index best, Result& result);

}  // namespace glmsweep::detail
