// Kernel ridge regression, for more terms than rows: b = X' (X X' + lambda I)^-1 y. It needs
// matrices of rows x rows only. split_kernels.hpp adds the weights and the unpenalised terms.
#pragma once

#include <map>

#include "host/solvers/core/solved_batch.hpp"
#include "host/solvers/dual/split_kernels.hpp"

namespace glmsweep::detail {

/// Whether the path has few unpenalised terms, and the device can hold its matrices.
bool affords_dual(const Design& design, const GridPath& path);

/// Keeps the eigendecompositions from one batch of targets to the next.
class DualRidge {
 public:
  /// The design outlives this. A path has lambda 0 alone, or not at all.
  DualRidge(const Design& design, std::vector<GridPath> paths, Index batches, Wanted wanted);

  /// The batch's first target is y's column `first_target`. This must outlive `solved`.
  void solve(const TargetBatch& targets, Index first_target, SolvedBatch& solved);
  /// Those of the fit to all rows, or null if no path here starts at that point.
  std::shared_ptr<const SplitKernels> full_fit(Index first_point);

 private:
  /// The models of one target and path whose certificates must be measured on the rows.
  using Unsure = std::vector<ModelId>;

  std::shared_ptr<const SplitKernels> kernels_of(const GridPath& path, Index first, Index count,
                                                 bool keeps);
  void take_models(const GridPath& path, Index split,
                   const std::shared_ptr<const SplitKernels>& kernels, const TargetBatch& targets,
                   DualModels models, SolvedBatch& solved, std::span<Unsure> unsure) const;

  const Design& design_;
  std::vector<GridPath> paths_;
  Index batches_;
  Wanted wanted_;
  ScaledRows rows_;
  /// By first point and first split.
  std::map<std::pair<Index, Index>, std::shared_ptr<const SplitKernels>> kept_;
  Index kept_bytes_ = 0;
};

}  // namespace glmsweep::detail
