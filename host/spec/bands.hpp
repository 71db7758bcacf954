// Banded ridge, as a random search: each set of band weights becomes a path of its own. With B
// bands and weights g that sum to 1, a feature of band b has its penalty factor divided by B g_b.
#pragma once

#include "glmsweep/result.hpp"

namespace glmsweep::detail {

/// The options with each path replaced by `band_samples` paths, if they have bands. So path k of
/// the grid has the set of weights k % band_samples. Throws InputError if they do not suit banded
/// ridge.
Options with_band_paths(Options options, Index features);

/// Fills Result::bands and Result::band_weights, for a grid of this many paths.
void report_bands(const Options& options, Index paths, Result& result);

/// Whether this path of the grid takes the automatic list of the one before. All sets of weights
/// have the same mean, so the list of the equal ones suits them all.
inline bool follows_band_path(const Options& options, Index path) {
  return !options.bands.empty() && path % options.band_samples > 0;
}

}  // namespace glmsweep::detail
