// Consecutive gaussian targets, with each one's standardisation in each split.
#pragma once

#include "host/solvers/core/design.hpp"
#include "host/solvers/core/row_factor.hpp"

namespace glmsweep::detail {

/// Several targets are read as the terms of a second design matrix, so one pass serves them all.
class TargetBatch {
 public:
  /// The design's own target alone.
  explicit TargetBatch(const Design& design);
  /// Columns of y. Throws InputError if one is out of range.
  TargetBatch(const Design& design, Index first, Index count);

  Index size() const { return count_; }
  bool is_own() const { return !matrix_; }
  /// Some of its targets, counted from the batch's first.
  TargetBatch part(Index first, Index count) const {
    return is_own() ? TargetBatch(design_) : TargetBatch(design_, first_ + first, count);
  }
  /// The design's tile, and then that of the targets unless the design's own is the only one.
  std::vector<MeasuredMatrix> tiles() const;
  /// The rows of the targets, in a matrix that has a row for each entry of those tiles.
  Mat rows_of_targets(Mat all) const {
    return all.block(design_.moments().size() - (is_own() ? 1 : 0), 0, count_, all.cols);
  }
  /// These take a target's place in the batch.
  EntryScale scale(Index split, Index k) const { return scalings_[split].entry(entry_ + k); }
  TargetScalars scalars(Index split, Index k) const;
  /// Calls use(design) with the design of that target.
  void with_design(Index k, const std::function<void(const Design&)>& use) const;

  /// One pass for the products of the design's terms with the targets. The design's Gram matrices
  /// already hold those of its own target.
  void measure_products();
  /// The standardised mean products in each of some splits, a column for each target. The design's
  /// own are in `moments`, from merged.merge(first_split, held_out, moments); others go in `room`.
  Mats rhs(const SplitMoments& merged, Index first_split, Index splits, bool held_out, Mats moments,
           Matrices& room) const;

 private:
  const Design& design_;
  Index first_ = 0;
  Index count_ = 1;
  /// These are for columns of y only.
  std::vector<double> values_;
  Buffer<double> placed_;
  std::optional<Placement> placement_;
  std::optional<DesignMatrix> matrix_;
  Moments own_moments_;
  std::vector<Scaling> own_scalings_;
  std::optional<SplitMoments> merged_;
  Matrices products_;
  /// The statistics whose entries from `entry_` on are the targets.
  const Moments* moments_;
  std::span<const Scaling> scalings_;
  Index entry_ = 0;
};

}  // namespace glmsweep::detail
