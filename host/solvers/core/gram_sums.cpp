#include "host/solvers/core/gram_sums.hpp"

namespace glmsweep::detail {

GramSums::GramSums(const Problem& problem, Index size, Index tile_rows, Index count,
                   Precision precision)
    : problem_(problem),
      workers_(problem.backend.tuning().workers),
      sums_(problem.backend, size, size, count * workers_) {
  sums_.zero();
  if (precision == Precision::float64) {
    weighed_ = Matrices(problem.backend, aligned(size), tile_rows, workers_);
    return;
  }
  narrow_ = MatricesOf<float>(problem.backend, aligned(size), tile_rows, workers_);
  products_ = MatricesOf<float>(problem.backend, size, size, workers_);
  products_.zero();
}

void GramSums::add(Index k, Mat rows, const double* weights, int worker) const {
  Backend& backend = problem_.backend;
  const Mat sum = sums_[k * workers_ + worker];
  const auto weigh = [&]<class Real>(const MatricesOf<Real>& scratch) {
    const Matrix<Real> out = scratch[worker].block(0, 0, rows.rows, rows.cols);
    backend.launch(WeighRows<Real>{rows, weights, out}, rows.cols, rows.rows);
    return out;
  };
  if (narrow_.size() == 0)
    return backend.add_gram(Op::plain, weights ? weigh(weighed_) : rows, sum);
  backend.add_gram(Op::plain, weigh(narrow_), products_[worker]);
  backend.launch(MoveIntoSum{products_[worker], sum}, sum.cols, sum.rows);
}

void GramSums::finish(Index k, Mat out) const {
  Backend& backend = problem_.backend;
  backend.launch(SumSymmetric{sums_.all().slice(k * workers_, workers_), out}, out.cols, out.rows);
  problem_.sum_over_ranks(out.data, out.rows * out.cols);
}

}  // namespace glmsweep::detail
