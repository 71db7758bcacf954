#include "host/data/gram_sums.hpp"

namespace glmsweep::detail {

GramSums::GramSums(Backend& backend, Index size, Index tile_rows, Index count, Index workers,
                   Precision precision)
    : backend_(backend), workers_(workers), sums_(backend, size, size, count * workers_) {
  sums_.zero();
  if (tile_rows == 0) return;
  if (precision == Precision::float64) {
    weighed_ = Matrices(backend, aligned(size), tile_rows, workers_);
    return;
  }
  narrow_ = MatricesOf<float>(backend, aligned(size), tile_rows, workers_);
  products_ = MatricesOf<float>(backend, size, size, workers_);
}

void GramSums::add(Index k, Mat rows, const double* weights, int worker) const {
  const Mat sum = part(k, worker);
  const auto weigh = [&]<class Real>(const MatricesOf<Real>& scratch) {
    const Matrix<Real> out = scratch[worker].block(0, 0, rows.rows, rows.cols);
    backend_.launch(WeighRows<Real>{rows, weights, out}, rows.cols, rows.rows);
    return out;
  };
  if (narrow_.size() == 0)
    return backend_.add_gram(Op::plain, weights ? weigh(weighed_) : rows, sum);
  backend_.zero(products_[worker].data, products_.all().stride * Index{sizeof(float)});
  backend_.add_gram(Op::plain, weigh(narrow_), products_[worker]);
  backend_.launch(SumParts<float>{{products_[worker]}, 1, sum});
}

void GramSums::finish(Index k, Mat out) const {
  backend_.launch(SumParts<double>{sums_.all().slice(k * workers_, workers_), 0, out, true});
}

}  // namespace glmsweep::detail
