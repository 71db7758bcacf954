// What the solvers return for a batch of targets. Forming a ridge model can cost far more than
// scoring it, so unless all are wanted, that may wait until one is chosen.
#pragma once

#include <functional>

#include "host/solvers/core/target_batch.hpp"

namespace glmsweep::detail {

enum class Wanted { scores, models };

/// A fit to all rows, by its target's place in the batch and its point of the grid.
struct FullFit {
  Index target;
  Index point;
};

struct SolvedBatch {
  /// out is [picks, outputs, 1 + terms], and starts as 0.
  void write_models(std::span<const FullFit> picks, std::span<double> out) const;

  /// For each target.
  std::vector<Fits> fits;
  /// One for each path whose fits to all rows are missing from `fits`. It does the work of
  /// write_models() for the picks on that path.
  std::vector<std::function<void(std::span<const FullFit>, std::span<double>)>> deferred = {};
};

/// Given some of a path's fits to all rows, each numbered point * targets + target, returns their
/// standardised coefficients.
using FormModels = std::function<std::vector<double>(std::span<const Index>)>;

/// Leaves a ridge path's fits to all rows to `form`. The first two must outlive `solved`.
void defer_models(const GridPath& path, const Design& design, const TargetBatch& targets,
                  SolvedBatch& solved, FormModels form);

}  // namespace glmsweep::detail
