// The solvers' only way to the data. A design matrix X has the rows of x in the partition's order,
// and the columns [terms..., 1, y]. How x is stored, and where, is hidden here.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "glmsweep/result.hpp"
#include "host/comm/collective.hpp"
#include "host/data/gram_sums.hpp"
#include "host/data/placement.hpp"
#include "host/data/risk_order.hpp"
#include "host/data/row_sample.hpp"
#include "host/data/shape.hpp"
#include "host/spec/partition.hpp"

namespace glmsweep::detail {

/// Column j becomes (column - centre[j]) * scale[j], for [the first `terms` terms, 1, y].
struct ColumnScaling {
  explicit ColumnScaling(Index terms)
      : centre(terms + kTileExtras, 0), scale(terms + kTileExtras, 1) {}
  Index size() const { return std::ssize(centre); }
  Index terms() const { return size() - kTileExtras; }

  std::vector<double> centre;
  std::vector<double> scale;
};

struct RowRange {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
};

/// Consecutive rows that one worker has in hand.
struct RowBlock {
  Index first;
  Index rows;
  int worker;

  /// Its part of a matrix that has all rows.
  template <class T>
  Matrix<T> of(Matrix<T> all) const {
    return all.block(first, 0, rows, all.cols);
  }
};
using BlockVisitor = std::function<void(RowBlock)>;

/// Whether the workers take a block each, or all share each call that is made for a block.
enum class Sharing { blocks, calls };

/// X in one scaling. The implementations are dense_tiles.cpp and sparse_matrix.cpp.
class ScaledMatrix {
 public:
  virtual ~ScaledMatrix() = default;

  /// Says that the rows will be read many times in this precision, so they are kept if they fit.
  virtual void cache(Precision precision) = 0;
  /// The doubles of scratch that the matrix itself needs for each row of a block.
  virtual Index doubles_per_row(Precision precision = Precision::float64) const = 0;
  /// As DesignMatrix::for_each_block(), and prepares each block for the calls below.
  virtual void for_each_block(RowRange range, Index block_rows, const BlockVisitor& visit,
                              Precision precision = Precision::float64,
                              Sharing sharing = Sharing::blocks) = 0;

  /// Z = X W, for as many leading columns of X as W has rows.
  virtual void multiply(RowBlock block, Mat w, Mat z) const = 0;
  virtual void multiply(RowBlock block, Mat32 w, Mat32 z) const = 0;
  /// The same for the columns in a list on the device.
  virtual void multiply_columns(RowBlock block, const Index* columns, Mat w, Mat z) = 0;
  /// G = X' op(R) + keep * G, for as many leading columns of X as G has rows. Neither product in
  /// float32 takes the column of y.
  virtual void multiply_transposed(RowBlock block, Op op, Mat r, double keep, Mat g) const = 0;
  virtual void multiply_transposed(RowBlock block, Mat32 r, double keep, Mat32 g) const = 0;
  /// Adds each column's weighted sums and extremes to DesignMatrix::summaries() summaries.
  virtual void summarise(RowBlock block, const double* weights, Mats summaries) const = 0;
  /// Adds the sums alone, for each column of `weights`, to a summary of its own.
  virtual void add_sums(RowBlock block, Mat weights, Mats summaries) const = 0;
  /// Adds X' diag(weights) X, for as many leading columns as the sums have, to sum k.
  virtual void add_gram(RowBlock block, const double* weights, const GramSums& sums,
                        Index k) const = 0;
  /// These two are of the terms on all rows, and need no block. The first adds X X' to a lower
  /// triangle, and the second sets out = X' weights. Dense tiles then keep a copy of all rows.
  virtual void add_kernel(Mat kernel) const = 0;
  virtual void combine_rows(Mat weights, Mat out) const = 0;
  /// The block written out, with a column for each of its rows.
  virtual Mat dense(RowBlock block) const = 0;
  virtual Mat32 dense_float32(RowBlock block) const = 0;

  /// Writes every `step`-th row from `first_row` to a column of `out`. It needs no block.
  /// `remainder`, if it has data, gets the rounding error of each polynomial term.
  virtual void gather(Index first_row, Mat out, Index step = 1, Mat remainder = {}) const = 0;
};

class SparseStore;

/// The rows, terms and target of X on this rank.
class DesignMatrix {
 public:
  DesignMatrix(Backend& backend, const Placement& x, std::span<const Term> terms,
               const Partition& partition, const Target& target);
  /// For a sparse x, which has a column for each term. `entries` counts each column's on all ranks.
  DesignMatrix(Backend& backend, const Placement& x, const Partition& partition,
               const Target& target, std::span<const double> entries);
  /// The same rows with another of the targets, or with only some terms, which ascend. The target
  /// of a shuffle brings its own weights and offsets.
  DesignMatrix with_target(Index target) const;
  DesignMatrix with_terms(std::span<const Index> kept) const;

  /// It must not outlive this matrix.
  std::unique_ptr<ScaledMatrix> scaled(const ColumnScaling& scaling) const {
    return is_sparse() ? scaled_sparse(scaling) : scaled_dense(scaling);
  }
  /// For a sparse matrix and float32 products alone: about the squares of the entries of scaled().
  /// Each is its stored part's square plus its shift's, which is near enough for a preconditioner.
  std::unique_ptr<ScaledMatrix> squared(const ColumnScaling& scaling) const;
  /// Z = X W on a range of rows, where `x` is from scaled().
  void multiply(ScaledMatrix& x, RowRange range, Mat w, Mat z) const;

  const Target& target() const { return *target_; }
  /// Which column of y is the target.
  Index column() const { return column_; }
  Backend& backend() const { return backend_; }
  Index rows() const { return std::ssize(order_); }
  bool is_sparse() const { return sparse_ != nullptr; }
  /// The stored entries on all ranks, if it is sparse.
  std::optional<Index> entries() const { return entries_; }
  /// These two are on the device, with an entry for each row.
  const double* target_values() const { return values_->data(); }
  const double* weights() const { return weights_->data(); }
  /// Partition::weights, with a column for each split.
  Mat resample_weights() const { return resample_weights_->view(); }
  /// These are like weights(), or null if there are none.
  const double* offsets() const { return offsets_ ? offsets_->data() : nullptr; }
  /// For survival.
  RiskSets risk_sets() const { return risk_order_->sets(); }
  /// Whether at least this many of all ranks' rows differ in their features.
  bool has_distinct_rows(Index least, Collective& ranks) const;
  /// For each of the leading terms of a sparse matrix, the first that is a multiple of it on this
  /// rank's rows. That may be itself.
  std::vector<Index> first_multiples(Index terms) const;
  /// `count` evenly spaced rows of a range, from each rank, with the first `terms` terms unscaled.
  RowSample sample(RowRange range, Index count, Index terms, Collective& ranks) const;

  /// The windows in which x is best read, one after another; see Placement.
  Index windows() const { return x_.windows(); }
  /// The rows of a segment that lie in window `window` of `windows` equal ones.
  RowRange in_window(RowRange segment, Index window, Index windows) const;

  Index workers(Sharing sharing) const {
    return sharing == Sharing::blocks && !is_sparse() ? backend_.tuning().workers : 1;
  }
  /// The doubles that a row of this many entries takes in a tile. Sparse rows need no tile.
  Index tile_doubles(Index size) const { return is_sparse() ? 0 : size; }
  /// The summaries that a block of this many rows is divided among.
  Index summaries(Index rows) const { return is_sparse() ? 1 : ceil_div(rows, kSummaryRows); }
  /// The rows of a block, when each needs this many doubles.
  Index block_rows(RowRange range, Index doubles_per_row, Sharing sharing = Sharing::blocks) const;
  /// Visits blocks that cover `range`, from all workers at once. A worker always gets the same
  /// blocks in the same order. When calls are shared, every block goes to worker 0.
  void for_each_block(RowRange range, Index block_rows, const BlockVisitor& visit,
                      Sharing sharing = Sharing::blocks, bool reads_x = true) const;

  /// For all ranks to call when X was not finite. It throws an InputError that names the cause.
  [[noreturn]] void refuse_non_finite(Collective& ranks) const;

 private:
  friend class DenseTiles;
  friend class SparseMatrix;
  struct SparseTerms;

  void count_plain_terms();
  /// Sends the offsets and the order of the times, where there are any.
  void send_extras();
  std::unique_ptr<ScaledMatrix> scaled_dense(const ColumnScaling& scaling) const;
  std::unique_ptr<ScaledMatrix> scaled_sparse(const ColumnScaling& scaling) const;
  /// Of the first `terms` terms.
  std::shared_ptr<const SparseStore> sparse_store(Index terms) const;

  Backend& backend_;
  const Placement& x_;
  const Target* target_;
  Index column_ = 0;
  std::span<const Index> order_;
  Index degree_;
  /// degree_ features for each term; see GatherRows.
  std::vector<Index> factors_;
  /// How many leading terms are just the leading features.
  Index plain_terms_ = 0;
  std::shared_ptr<const Buffer<Index>> factors_on_device_;
  std::shared_ptr<const Buffer<Index>> order_on_device_;
  std::shared_ptr<const Buffer<double>> values_;
  std::shared_ptr<const Buffer<double>> weights_;
  std::shared_ptr<const Matrices> resample_weights_;
  std::shared_ptr<const Buffer<double>> offsets_;
  std::shared_ptr<const RiskOrder> risk_order_;
  std::shared_ptr<SparseTerms> sparse_;
  std::optional<Index> entries_;
};

}  // namespace glmsweep::detail
