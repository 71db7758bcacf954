// A batch's finished models in a checkpoint. A solver sets the stage of each model as it finishes
// it, and skips those that an earlier attempt finished.
#pragma once

#include "host/solvers/core/problem.hpp"

namespace glmsweep::detail {

/// Whether a model is certified and has come this far. One at lambda 0 never counts, since its
/// checks for rank and separation come last.
bool is_finished(const Problem& problem, const Fits& fits, const GridPath& path, ModelId id,
                 Stage least = Stage::formed);
/// The same for all of a path's models in `count` splits from `first`, for every target.
bool are_finished(const Problem& problem, std::span<const Fits> fits, const GridPath& path,
                  Index first, Index count, Stage least = Stage::formed);

/// Fills `fits`, which are of the targets from `first`, from the checkpoint. While it lives, saves
/// take their finished models.
class SavedModels {
 public:
  /// The fits are on the kept `terms`, and a checkpoint's models on all. With `lists`, the fits
  /// list the models that they get.
  SavedModels(const Problem& problem, std::span<const GridPath> grid, const KeptTerms& terms,
              Index first, std::span<Fits> fits, bool lists);

 private:
  /// `point` counts through the grid.
  void archive_model(Archive& archive, Fits& fits, Index split, Index point) const;
  RecordKey key(Index k, Index split) const;
  void add_records(Index k, Index split);

  const Problem& problem_;
  std::span<const GridPath> grid_;
  const KeptTerms& terms_;
  bool lists_;
  Index first_;
  std::span<Fits> fits_;
  Checkpoint::Saver saver_;
};

}  // namespace glmsweep::detail
