// The design matrix of a dense x. Each block of rows is gathered into a tile, which has a column
// for each row: the terms are expanded, centred and scaled in float64, and only then rounded. The
// operations are BLAS calls and kernels on that tile.
#include "host/data/design_matrix.hpp"

namespace glmsweep::detail {

class DenseTiles final : public ScaledMatrix {
 public:
  DenseTiles(const DesignMatrix& x, const ColumnScaling& scaling)
      : x_(x),
        backend_(x.backend()),
        centre_(backend_, scaling.centre),
        scale_(backend_, scaling.scale) {}

  void cache(Precision precision) override {
    precision == Precision::float32 ? cache(narrow_) : cache(wide_);
  }

  Index doubles_per_row(Precision precision) const override {
    if (precision == Precision::float32) return narrow_.is_cache ? 0 : aligned(size_) / 2;
    return wide_.is_cache ? 0 : aligned(size_);
  }

  void for_each_block(RowRange range, Index block_rows, const BlockVisitor& visit,
                      Precision precision, Sharing sharing) override {
    const auto run = [&]<class Real>(Tiles<Real>& tiles) {
      const Index workers = x_.workers(sharing);
      if (!tiles.is_cache &&
          (tiles.memory.view().cols < block_rows || tiles.memory.all().count < workers)) {
        tiles.memory = MatricesOf<Real>(backend_, aligned(size_), block_rows, workers);
      }
      const auto prepare = [&](RowBlock block) {
        if (!tiles.is_cache) gather_as(block.first, tile(tiles, block, size_));
        visit(block);
      };
      x_.for_each_block(range, block_rows, prepare, sharing, !tiles.is_cache);
    };
    precision == Precision::float32 ? run(narrow_) : run(wide_);
  }

  void multiply(RowBlock block, Mat w, Mat z) const override {
    backend_.multiply(Op::transposed, {tile(wide_, block, w.rows)}, Op::plain, {w}, 0, {z});
  }
  void multiply(RowBlock block, Mat32 w, Mat32 z) const override {
    backend_.multiply(Op::transposed, {tile(narrow_, block, w.rows)}, Op::plain, {w}, 0, {z});
  }
  void multiply_columns(RowBlock block, const Index* columns, Mat w, Mat z) override {
    Buffer<double>& room = picked_[block.worker];
    if (room.size() < w.rows * block.rows) room = Buffer<double>(backend_, w.rows * block.rows);
    const Mat picked{room.data(), w.rows, block.rows, w.rows};
    backend_.launch(PickRows{dense(block), columns, picked}, picked.cols, picked.rows);
    backend_.multiply(Op::transposed, {picked}, Op::plain, {w}, 0, {z});
  }
  void multiply_transposed(RowBlock block, Op op, Mat r, double keep, Mat g) const override {
    backend_.multiply(Op::plain, {tile(wide_, block, g.rows)}, op, {r}, keep, {g});
  }
  void multiply_transposed(RowBlock block, Mat32 r, double keep, Mat32 g) const override {
    backend_.multiply(Op::plain, {tile(narrow_, block, g.rows)}, Op::plain, {r}, keep, {g});
  }
  void summarise(RowBlock block, const double* weights, Mats summaries) const override {
    backend_.launch(SummariseRows{dense(block), weights, summaries});
  }
  void add_sums(RowBlock block, Mat weights, Mats summaries) const override {
    const auto add = [&](Mat powers, Index column) {
      const Mat sums{summaries.first.column(column), size_, weights.cols, summaries.stride};
      backend_.multiply(Op::plain, {powers}, Op::plain, {weights}, 1, {sums});
    };
    const Matrices squares(backend_, size_, block.rows);
    backend_.launch(SquareEntries{dense(block), squares.view()}, block.rows, size_);
    add(dense(block), kSum);
    add(squares.view(), kSumOfSquares);
  }
  void add_gram(RowBlock block, const double* weights, const GramSums& sums,
                Index k) const override {
    sums.add(k, tile(wide_, block, sums.size()), weights, block.worker);
  }
  void add_kernel(Mat kernel) const override {
    backend_.add_gram(Op::transposed, all_rows(), kernel);
  }
  void combine_rows(Mat weights, Mat out) const override {
    backend_.multiply(Op::plain, {all_rows()}, Op::plain, {weights}, 0, {out});
  }
  Mat dense(RowBlock block) const override { return tile(wide_, block, size_); }
  Mat32 dense_float32(RowBlock block) const override { return tile(narrow_, block, size_); }
  void gather(Index first_row, Mat out, Index step, Mat remainder) const override {
    gather_as(first_row, out, step, remainder);
  }

 private:
  /// A tile for each worker, or one that holds all rows.
  template <class Real>
  struct Tiles {
    MatricesOf<Real> memory;
    bool is_cache = false;
  };

  template <class Real>
  static Matrix<Real> tile(const Tiles<Real>& tiles, RowBlock block, Index columns) {
    return tiles.is_cache ? tiles.memory.view().block(0, block.first, columns, block.rows)
                          : tiles.memory[block.worker].block(0, 0, columns, block.rows);
  }

  template <class Real>
  void cache(Tiles<Real>& tiles) {
    // A tile of wide rows is too large to stay in a CPU's cache, and scattered features are slow to
    // read. Gathering those anew costs more, so they get more room.
    const bool is_scattered = x_.degree_ == 1 && x_.plain_terms_ < size_ - kTileExtras;
    const Tuning& tuning = backend_.tuning();
    const Index room =
        std::max(tuning.cache_bytes, size_ > x_.rows() || is_scattered ? tuning.batch_bytes : 0);
    if (tiles.is_cache || aligned(size_) * x_.rows() * Index{sizeof(Real)} > room) return;
    tiles = {{backend_, aligned(size_), x_.rows()}, true};
    gather_as(0, tiles.memory.view().top(size_));
  }

  /// The terms of all rows, which are then kept.
  Mat all_rows() const {
    if (whole_.size() == 0) {
      whole_ = Matrices(backend_, aligned(size_), x_.rows());
      gather_as(0, whole_.view().top(size_));
    }
    return whole_.view().top(size_ - kTileExtras);
  }

  template <class Real>
  void gather_as(Index first_row, Matrix<Real> out, Index step = 1, Mat remainder = {}) const {
    const Index terms = size_ - kTileExtras;
    const Placement::Rows rows{x_.order_.data() + first_row,
                               x_.order_on_device_->data() + first_row, step, out.cols};
    x_.x_.read(rows, [&](const MatrixView& x, bool is_packed, Index first, Index count) {
      with_data(x, [&]<class T>(const T* data) {
        const GatherRows<T, Real> kernel{
            .x = data,
            .row_stride = x.row_stride(),
            .column_stride = x.column_stride(),
            .features = std::min(x_.plain_terms_, terms),
            .factors = {x_.factors_on_device_->data(), x_.degree_, terms, x_.degree_},
            .order = is_packed ? nullptr : rows.on_device + first * step,
            .target = x_.target_values() + first_row + first * step,
            .step = step,
            .centre = centre_.data(),
            .scale = scale_.data(),
            .tile = out.columns(first, count),
            .remainder = remainder.data != nullptr ? remainder.columns(first, count) : Mat{}};
        backend_.launch(kernel);
      });
    });
  }

  const DesignMatrix& x_;
  Backend& backend_;
  Buffer<double> centre_;
  Buffer<double> scale_;
  Index size_ = centre_.size();
  Tiles<double> wide_;
  Tiles<float> narrow_;
  mutable Matrices whole_;
  /// For each worker, the columns that multiply_columns() has picked.
  std::vector<Buffer<double>> picked_ = std::vector<Buffer<double>>(backend_.tuning().workers);
};

std::unique_ptr<ScaledMatrix> DesignMatrix::scaled_dense(const ColumnScaling& scaling) const {
  return std::make_unique<DenseTiles>(*this, scaling);
}

}  // namespace glmsweep::detail
