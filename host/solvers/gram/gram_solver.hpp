// Least squares by the normal equations ("covariance updates"). With a split's standardised moments
// A = X' W X and c = X' W y, each model minimises b' A b / 2 - c . b + penalty(b). The rows are
// read again only for each batch of targets' c, and for models that A cannot give enough digits.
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

  /// An L1 path must not have lambda 0. Returns false if the Gram matrices are float32, which is
  /// only for a single target, and have proved too coarse for some model.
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
