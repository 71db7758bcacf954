#include "host/solvers/core/gram_sums.hpp"

namespace glmsweep::detail {

GramSums::GramSums(const Problem& problem, Index size, Index tile_rows, Index count,
                   Precision precision)
    : problem_(problem),
      lanes_(problem.backend.tuning().lanes),
      sums_(problem.backend, size, size, count * lanes_) {
  sums_.zero();
  if (precision == Precision::float64) {
    weighed_ = Matrices(problem.backend, aligned(size), tile_rows, lanes_);
    return;
  }
  narrow_ = MatricesOf<float>(problem.backend, aligned(size), tile_rows, lanes_);
  products_ = MatricesOf<float>(problem.backend, size, size, lanes_);
  products_.zero();
}

void GramSums::add(Index k, Mat rows, const double* weights, int lane) const {
  Backend& backend = problem_.backend;
  const Mat sum = sums_[k * lanes_ + lane];
  const auto weigh = [&]<class Real>(const MatricesOf<Real>& scratch) {
    const Matrix<Real> out = scratch[lane].block(0, 0, rows.rows, rows.cols);
    backend.launch(WeighRows<Real>{rows, weights, out}, rows.cols, rows.rows);
    return out;
  };
  if (narrow_.size() == 0)
    return backend.add_gram(Op::plain, weights ? weigh(weighed_) : rows, sum);
  backend.add_gram(Op::plain, weigh(narrow_), products_[lane]);
  backend.launch(MoveIntoSum{products_[lane], sum}, sum.cols, sum.rows);
}

void GramSums::finish(Index k, Mat out) const {
  Backend& backend = problem_.backend;
  backend.launch(SumSymmetric{sums_.all().slice(k * lanes_, lanes_), out}, out.cols, out.rows);
  problem_.sum_over_ranks(out.data, out.rows * out.cols);
}

}  // namespace glmsweep::detail
