// Some consecutive splits with their standardised moments, on which whole gaussian paths are solved
// for a batch of targets.
#pragma once

#include "host/solvers/core/solved_batch.hpp"
#include "host/solvers/gram/spectral_scorer.hpp"

namespace glmsweep::detail {

/// In the order of GaussianBatch.
struct GroupModels {
  /// Empty if they were not formed.
  std::vector<double> standardised;
  std::vector<GaussianMeasure> measures;
  /// For each linear system. It is empty if the models were solved iteratively.
  std::vector<double> conditions;
  /// If they were not formed: forms the last split's.
  FormModels form_last = {};
};

/// What one ridge path's batches of targets share in these splits.
struct RidgeFactors {
  Index bytes() const { return (spectra ? spectra->bytes() : 0) + (scorer ? scorer->bytes() : 0); }

  std::shared_ptr<const RidgeSpectra> spectra;
  std::optional<SpectralScorer> scorer;
};

class SplitGroup {
 public:
  SplitGroup(const Design& design, const SplitMoments& merged, const TargetBatch& targets,
             Index first, Index count);

  /// These two reuse the decompositions in `factors`. They make those that are missing if that pays
  /// over `uses` batches of targets.
  GroupModels solve_ridge(const GridPath& path, RidgeFactors& factors, Index uses);
  /// Returns nothing if there are too few models, or the systems are ill-conditioned.
  std::optional<GroupModels> score_ridge(const GridPath& path, RidgeFactors& factors, Index uses,
                                         Wanted wanted);
  /// Solves paths of one degree side by side, and calls take(path's index, its models) for each.
  void solve_lassos(std::span<const GridPath> paths,
                    const std::function<void(Index, GroupModels)>& take);

 private:
  class PathBatch;

  GroupModels measure(const PathBatch& path, std::vector<double> conditions) const;

  /// Does its work only once. A batch that finds its factors ready never calls it.
  void merge_moments();
  /// The fit to all rows comes last, and holds nothing out.
  Index tested_splits() const {
    return std::ssize(scalings_) - (scalings_.back().test_weight == 0 ? 1 : 0);
  }

  const Problem& problem_;
  const SplitMoments& merged_;
  Index first_;
  std::span<const Scaling> scalings_;
  Matrices train_;
  Matrices test_;
  Matrices train_room_;
  Matrices test_room_;
  Mats train_rhs_;
  Mats test_rhs_;
  Buffer<TargetScalars> scalars_;
};

}  // namespace glmsweep::detail
