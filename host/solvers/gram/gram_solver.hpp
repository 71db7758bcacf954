// Gaussian paths from the folds' Gram matrices. The rows are read again only for the products with
// each batch of targets, and for models whose digits are at risk.
#pragma once

#include <map>

#include "host/solvers/gram/split_group.hpp"

namespace glmsweep::detail {

/// Keeps what targets share from one batch of them to the next.
class GramSolver {
 public:
  /// The design has Gram matrices, and outlives this. `batches` is how often solve() will be
  /// called.
  GramSolver(const Design& design, std::vector<GridPath> paths, Index batches, Wanted wanted);

  const std::vector<GridPath>& paths() const { return paths_; }

  /// With L1, every lambda must be above 0. Gram matrices in float32 serve
  /// one target only; if they prove too coarse for some model, it gives up and returns false.
  bool solve(TargetBatch& targets, SolvedBatch& solved);

 private:
  GroupModels solve_ridge(SplitGroup& group, const GridPath& path, Index first_split);
  /// How many paths from this L1 one on are solved side by side.
  Index count_lassos(Index first, Index targets) const;

  const Design& design_;
  SplitMoments merged_;
  std::vector<GridPath> paths_;
  Index batches_;
  Wanted wanted_;
  /// The splits of a group. It stays the same, so that the spectra can be kept.
  Index group_size_ = 0;
  /// By first point and first split.
  std::map<std::pair<Index, Index>, RidgeFactors> factors_;
  Index kept_bytes_ = 0;
};

}  // namespace glmsweep::detail
