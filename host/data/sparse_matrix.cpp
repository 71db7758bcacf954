// The design matrix of a sparse x. A scaling changes no stored entry: it is a factor and a shift
// for each column, which the kernels of kernels/ops/core/sparse_products.hpp apply around the
// product. All workers share each call, so there is one block in hand at a time.
#include "host/data/design_matrix.hpp"
#include "host/data/sparse_store.hpp"

namespace glmsweep::detail {

class SparseMatrix final : public ScaledMatrix {
 public:
  SparseMatrix(const DesignMatrix& x, const ColumnScaling& scaling, bool squares)
      : x_(x),
        squares_(squares),
        backend_(x.backend()),
        terms_(scaling.terms()),
        store_(x.sparse_store(terms_)),
        target_{x.target_values(), scaling.centre.back(), scaling.scale.back()} {
    std::vector<double> both(2 * (terms_ + 1));
    for (Index j = 0; j < terms_; ++j) {
      both[j] = store_->unit(j) * scaling.scale[j];
      both[terms_ + 1 + j] = (scaling.centre[j] - store_->base(j)) * scaling.scale[j];
    }
    both.back() = (scaling.centre[terms_] - 1) * scaling.scale[terms_];
    for (Index j = 0; squares && j <= terms_; ++j) {
      both[j] = square(both[j]);
      both[terms_ + 1 + j] = -square(both[terms_ + 1 + j]);
    }
    coordinates_ = Matrices(backend_, terms_ + 1, 2, both);
  }

  void cache(Precision /*precision*/) override {}
  Index doubles_per_row(Precision /*precision*/) const override { return 0; }

  void for_each_block(RowRange range, Index block_rows, const BlockVisitor& visit,
                      Precision /*precision*/, Sharing /*sharing*/) override {
    x_.for_each_block(range, block_rows, visit, Sharing::calls, false);
  }

  void multiply(RowBlock block, Mat w, Mat z) const override {
    sum_rows(block, w.top(std::min(w.rows, terms_ + 1)), nullptr, z);
    if (w.rows <= terms_ + 1) return;
    backend_.multiply(Op::plain, {weigh_target(block, nullptr).view().columns(2, 1)}, Op::plain,
                      {w.block(terms_ + 1, 0, 1, w.cols)}, 1, {z});
  }
  void multiply(RowBlock block, Mat32 w, Mat32 z) const override { sum_rows(block, w, nullptr, z); }
  void multiply_columns(RowBlock block, const Index* columns, Mat w, Mat z) override {
    sum_rows(block, w, columns, z);
  }

  void multiply_transposed(RowBlock block, Op op, Mat r, double keep, Mat g) const override {
    if (op == Op::transposed) {
      const Matrices upright(backend_, r.cols, r.rows);
      backend_.launch(Transpose{r, upright.view()}, r.rows, r.cols);
      return multiply_transposed(block, Op::plain, upright.view(), keep, g);
    }
    sum_columns(block, r, keep, g.top(std::min(g.rows, terms_ + 1)));
    if (g.rows <= terms_ + 1) return;
    backend_.multiply(Op::transposed, {weigh_target(block, nullptr).view().columns(2, 1)},
                      Op::plain, {r}, keep, {g.block(terms_ + 1, 0, 1, g.cols)});
  }
  void multiply_transposed(RowBlock block, Mat32 r, double keep, Mat32 g) const override {
    sum_columns(block, r, keep, g);
  }

  void summarise(RowBlock block, const double* weights, Mats summaries) const override {
    double total = 0;
    for (const Index row : x_.order_.subspan(block.first, block.rows))
      total += x_.target().weight(row);
    summarise(block, weights, total, summaries.first);
  }
  void add_sums(RowBlock block, Mat weights, Mats summaries) const override {
    const Matrices ones(backend_, 1, block.rows, std::vector<double>(block.rows, 1));
    const std::vector<double> totals =
        product(backend_, Op::plain, ones.all(), Op::plain, {weights}).download();
    for (Index k = 0; k < weights.cols; ++k)
      summarise(block, weights.column(k), totals[k], summaries[k]);
  }
  void add_gram(RowBlock block, const double* weights, const GramSums& sums,
                Index k) const override {
    const Matrices centred(backend_, sums.size(), 2);
    multiply_transposed(block, Op::plain, weigh_target(block, weights).view().columns(0, 2), 0,
                        centred.view());
    const Index entries = entries_in(block);
    backend_.launch(AddSparseGram{store_->columns().on_device(), store_->rows().on_device(),
                                  scaling(), range_of(block), weights, centred.data(),
                                  totals_.data(), sums.part(k, block.worker),
                                  sums.size() > terms_ + 1 ? centred.view().column(1) : nullptr},
                    sums.size(), sums.size() + entries / sums.size() * (entries / block.rows));
  }

  void add_kernel(Mat kernel) const override {
    const RowBlock all{0, x_.rows(), 0};
    const Mat factors = coordinates_.view().block(0, 0, terms_, 1);
    const Matrices squares(backend_, terms_, 1);
    const Matrices centred(backend_, all.rows, 1);
    backend_.launch(SquareEntries{factors, squares.view()}, 1, terms_);
    multiply(all, coordinates_.view().block(0, 1, terms_, 1), centred.view());
    const Index entries = entries_in(all);
    backend_.launch(AddSparseGram{store_->rows().on_device(),
                                  store_->columns().on_device(),
                                  {},
                                  {0, terms_},
                                  squares.data(),
                                  centred.data(),
                                  totals_.data(),
                                  kernel,
                                  nullptr},
                    all.rows, all.rows + entries / all.rows * (entries / (terms_ + 1)));
  }

  void combine_rows(Mat weights, Mat out) const override {
    sum_columns({0, x_.rows(), 0}, weights, 0, out);
  }

  Mat dense(RowBlock block) const override { return write_out(block, tile_); }
  Mat32 dense_float32(RowBlock block) const override { return write_out(block, narrow_tile_); }
  void gather(Index first_row, Mat out, Index step, Mat remainder) const override {
    scatter(first_row, step, out);
    // The terms were rounded when they were formed.
    if (remainder.data != nullptr)
      backend_.launch(ShiftDiagonal{{}, 0, remainder}, remainder.cols, remainder.rows);
  }

 private:
  /// Memory that grows to the largest size that is asked of it.
  template <class T>
  T* room(Buffer<char>& memory, Index count) const {
    if (const Index bytes = count * Index{sizeof(T)}; memory.size() < bytes) {
      memory = {};
      memory = Buffer<char>(backend_, bytes);
    }
    return reinterpret_cast<T*>(memory.data());
  }

  static IndexRange range_of(RowBlock block) { return {block.first, block.first + block.rows}; }
  Index entries_in(RowBlock block) const {
    const std::vector<Index>& starts = store_->rows().on_host().starts;
    return starts[block.first + block.rows] - starts[block.first];
  }
  LineScaling scaling() const { return {coordinates_.data(), coordinates_.view().column(1)}; }

  void summarise(RowBlock block, const double* weights, double total, Mat summary) const {
    backend_.launch(SummariseColumns{store_->columns().on_device(), scaling(), target_,
                                     range_of(block), weights, total, summary},
                    terms_ + kTileExtras, 1 + entries_in(block) / (terms_ + 1));
  }

  Matrices weigh_target(RowBlock block, const double* weights) const {
    Matrices columns(backend_, block.rows, 3);
    backend_.launch(WeighTarget{target_, block.first, weights, columns.view()});
    return columns;
  }

  /// Returns panels of `count` lines, and sets totals_; see Interleave.
  template <class Real>
  Batch<Real> interleave(Matrix<Real> in, LineScaling of_lines, const Index* lines,
                         Index count) const {
    const Index panels = ceil_div(in.cols, kMaxLanes<Real>);
    const Index lanes = kLanes<Real> * ceil_div(in.cols, panels * kLanes<Real>);
    const Batch<Real> out{{room<Real>(panels_, panels * lanes * count), lanes, count, lanes},
                          ceil_div(in.cols, lanes),
                          lanes * count};
    if (in.rows < terms_ && of_lines.factors != nullptr)
      backend_.zero(out.first.data, out.count * out.stride * Index{sizeof(Real)});
    const Index chunks = ceil_div(in.rows, Interleave<Real>::kChunk);
    const Mats parts{
        {room<double>(parts_, chunks * in.cols), in.cols, 1, in.cols}, chunks, in.cols};
    if (totals_.size() < in.cols) totals_ = Buffer<double>(backend_, in.cols);
    if (chunks > 0) backend_.launch(Interleave<Real>{in, of_lines, lines, out, parts});
    backend_.launch(SumParts<double>{parts, 0, {totals_.data(), in.cols, 1, in.cols}});
    return out;
  }

  template <class Real>
  void sum_lines(const SparseLines& lines, Batch<Real> panels, IndexRange window,
                 const LineSums<Real>& sums) const {
    const Index rows = std::max<Index>(lines.partial_rows(), 1);
    lines.sum(panels, window, sums,
              {room<Real>(partial_, rows * sums.out.cols), rows, sums.out.cols, rows}, squares_);
  }

  template <class Real>
  void sum_rows(RowBlock block, Matrix<Real> w, const Index* columns, Matrix<Real> z) const {
    if (w.cols == 0) return;
    const Batch<Real> panels = interleave(w, scaling(), columns, terms_ + 1);
    sum_lines<Real>(store_->rows(), panels, {0, terms_},
                    {z.top(block.rows), block.first, false, {}, totals_.data()});
  }

  template <class Real>
  void sum_columns(RowBlock block, Matrix<Real> r, double keep, Matrix<Real> g) const {
    if (r.cols == 0) return;
    const Batch<Real> panels = interleave(r, {}, nullptr, block.rows);
    sum_lines<Real>(store_->columns(), panels, range_of(block),
                    {g, 0, keep != 0, scaling(), totals_.data()});
  }

  template <class Real>
  void scatter(Index first_row, Index step, Matrix<Real> out) const {
    backend_.launch(
        ScatterRows<Real>{store_->rows().on_device(), scaling(), target_, first_row, step, out},
        out.cols, out.rows);
  }

  template <class Real>
  Matrix<Real> write_out(RowBlock block, MatricesOf<Real>& memory) const {
    const Index size = terms_ + kTileExtras;
    if (memory.view().cols < block.rows) memory = {backend_, aligned(size), block.rows};
    const Matrix<Real> tile = memory.view().block(0, 0, size, block.rows);
    scatter(block.first, 1, tile);
    return tile;
  }

  const DesignMatrix& x_;
  /// See DesignMatrix::squared().
  bool squares_;
  Backend& backend_;
  Index terms_;
  std::shared_ptr<const SparseStore> store_;
  ScaledTarget target_;
  /// The factors and the shifts of the terms and the constant.
  Matrices coordinates_;
  /// The scratch of a product.
  mutable Buffer<char> panels_;
  mutable Buffer<char> parts_;
  mutable Buffer<char> partial_;
  mutable Buffer<double> totals_;
  mutable Matrices tile_;
  mutable MatricesOf<float> narrow_tile_;
};

std::unique_ptr<ScaledMatrix> DesignMatrix::scaled_sparse(const ColumnScaling& scaling) const {
  return std::make_unique<SparseMatrix>(*this, scaling, false);
}

std::unique_ptr<ScaledMatrix> DesignMatrix::squared(const ColumnScaling& scaling) const {
  return std::make_unique<SparseMatrix>(*this, scaling, true);
}

}  // namespace glmsweep::detail
