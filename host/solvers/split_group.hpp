// Some consecutive splits with their standardised moments, on which whole gaussian paths are solved
// for a batch of targets.
#pragma once

#include "host/solvers/normal_equations.hpp"
#include "host/solvers/target_batch.hpp"

namespace glmsweep::detail {

/// In the order of GaussianBatch.
struct GroupModels {
  std::vector<double> standardised;
  std::vector<GaussianMeasure> measures;
  /// For each system; 1 with L1, whose solver does not square a condition number.
  std::vector<double> conditions;
};

class SplitGroup {
 public:
  SplitGroup(const Design& design, const SplitMoments& merged, const TargetBatch& targets,
             Index first, Index count);

  /// `spectra` belongs to this path and these splits. It is used if it has a value, and may get one
  /// if `uses` solves of the path would pay for it.
  GroupModels solve_ridge(const GridPath& path, std::optional<RidgeSpectra>& spectra,
                          Index uses) const;
  GroupModels solve_lasso(const GridPath& path) const;

 private:
  class PathBatch;

  GroupModels measure(const PathBatch& path, std::vector<double> conditions) const;

  const Problem& problem_;
  std::span<const Scaling> scalings_;
  Matrices train_;
  Matrices test_;
  Matrices train_room_;
  Matrices test_room_;
  Mats train_sides_;
  Mats test_sides_;
  Buffer<TargetScalars> scalars_;
};

}  // namespace glmsweep::detail
