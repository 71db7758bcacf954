// Gaussian L1 paths by the active-set method, on Gram matrices.
#pragma once

#include "host/solvers/design.hpp"

namespace glmsweep::detail {

/// Solves each path of the batch, from the coefficients that its first point has.
void follow_paths(const Problem& problem, const GaussianBatch& batch);

/// The terms of each split, in ascending order.
using TermSets = std::vector<std::vector<Index>>;

/// Whether the Gram matrices of sets this large are affordable.
bool affords_own_grams(const Problem& problem, Index terms);

/// Solves a path with each split on its own terms, from the coefficients of its first point, which
/// are 0 on the others. It sets coefficients only. A split with no terms is left alone.
void follow_paths_on_sets(const Design& design, const GridPath& path, const TermSets& sets,
                          Fits& fits);

}  // namespace glmsweep::detail
