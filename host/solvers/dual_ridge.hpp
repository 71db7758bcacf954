// Ridge with more terms than rows, from matrices of rows x rows. With Z the weighted training rows,
// scaled so that the penalty is lambda I, and K = Z Z' = V diag(d) V':
//
//     beta = Z' V diag(1 / (d + lambda)) V' y
#pragma once

#include <map>

#include "host/solvers/target_batch.hpp"

namespace glmsweep::detail {

/// Whether the path has no unpenalised term, and the device can hold its matrices.
bool affords_dual(const Design& design, const GridPath& path);

/// Keeps the eigendecompositions from one batch of targets to the next.
class DualRidge {
 public:
  /// The design outlives this. A path has lambda 0 alone, or not at all.
  DualRidge(const Design& design, std::vector<GridPath> paths, Index batches)
      : design_(design), paths_(std::move(paths)), batches_(batches) {}

  /// A Fits for each target; the first is y's column `first_target`.
  void solve(const TargetBatch& targets, Index first_target, std::span<Fits> fits);

 private:
  struct Spectra {
    Matrices vectors;
    Buffer<double> values;
  };

  /// Z' for a split, with a column of 0 for each row that does not train it.
  void gather(const GridPath& path, Index split, Matrices& z) const;
  Spectra decompose(const GridPath& path, Index first_split, Index splits, Matrices& z) const;
  void solve_split(const GridPath& path, Index split, Mat z, Mat vectors, const double* values,
                   const TargetBatch& targets, Index first_target, std::span<Fits> fits) const;

  const Design& design_;
  std::vector<GridPath> paths_;
  Index batches_;
  /// By path and first split.
  std::map<std::pair<size_t, Index>, Spectra> kept_;
  Index kept_bytes_ = 0;
};

}  // namespace glmsweep::detail
