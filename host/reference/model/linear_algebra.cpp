#include "host/reference/model/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/QR>
#include <algorithm>
#include <numeric>
#include <utility>

namespace glmsweep::reference {
namespace {

// A row-major matrix is its own transpose in Eigen's column-major order.
Eigen::Map<const Eigen::MatrixXd> transpose_of(const Matrix& matrix) {
  return {matrix.data(), matrix.columns(), matrix.rows()};
}

Eigen::Map<Eigen::MatrixXd> transpose_of(Matrix& matrix) {
  return {matrix.data(), matrix.columns(), matrix.rows()};
}

Eigen::Map<const Eigen::VectorXd> column_of(std::span<const double> values) {
  return {values.data(), std::ssize(values)};
}

}  // namespace

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

void add_multiple(double factor, std::span<const double> x, std::span<double> y) {
  for (size_t j = 0; j < x.size(); ++j) y[j] += factor * x[j];
}

Matrix times_transposed(const Matrix& a, std::span<const double> b, Index b_rows) {
  Matrix product(a.rows(), b_rows);
  transpose_of(product).noalias() =
      Eigen::Map<const Eigen::MatrixXd>(b.data(), a.columns(), b_rows).transpose() *
      transpose_of(a);
  return product;
}

void add_transposed_times(const Matrix& a, const Matrix& b, std::span<double> sum) {
  Eigen::Map<Eigen::MatrixXd>(sum.data(), b.columns(), a.columns()).noalias() +=
      transpose_of(b) * transpose_of(a).transpose();
}

LqFactors::LqFactors(Matrix a) : packed_(std::move(a)) {
  const Eigen::HouseholderQR<Eigen::MatrixXd> qr(transpose_of(packed_));
  transpose_of(packed_) = qr.matrixQR();
  reflections_.assign(qr.hCoeffs().data(), qr.hCoeffs().data() + qr.hCoeffs().size());
}

Matrix LqFactors::lower() const {
  Matrix lower(packed_.rows(), std::ssize(reflections_));
  transpose_of(lower) =
      transpose_of(packed_).topRows(lower.columns()).triangularView<Eigen::Upper>();
  return lower;
}

Vector LqFactors::expand(std::span<const double> v) const {
  Vector x(v.begin(), v.end());
  x.resize(packed_.columns());
  // Reflection i is I - tau h h', where h is 1 at i and `tail` after it.
  for (Index i = std::ssize(reflections_) - 1; i >= 0; --i) {
    const std::span<const double> tail = packed_.row(i).subspan(i + 1);
    const std::span<double> rest = std::span(x).subspan(i + 1);
    const double along = reflections_[i] * (x[i] + dot(tail, rest));
    x[i] -= along;
    add_multiple(-along, tail, rest);
  }
  return x;
}

Matrix triangular_factor(const Matrix& top, const Matrix& bottom) {
  Eigen::MatrixXd stack(top.rows() + bottom.rows(), bottom.columns());
  stack.topRows(top.rows()) = transpose_of(top).transpose();
  stack.bottomRows(bottom.rows()) = transpose_of(bottom).transpose();
  const Eigen::HouseholderQR<Eigen::MatrixXd> qr(stack);

  Matrix factor(std::min(stack.rows(), stack.cols()), stack.cols());
  transpose_of(factor) =
      qr.matrixQR().topRows(factor.rows()).transpose().triangularView<Eigen::Lower>();
  return factor;
}

void add_gram(const Matrix& rows, Matrix& gram) {
  transpose_of(gram).selfadjointView<Eigen::Upper>().rankUpdate(transpose_of(rows));
}

Vector least_squares(const Matrix& a, std::span<const double> b, double rank_threshold) {
  if (a.columns() == 0) return {};
  const Eigen::MatrixXd matrix = transpose_of(a).transpose();
  const Eigen::VectorXd right = column_of(b);
  Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> decomposition;
  decomposition.setThreshold(rank_threshold);
  decomposition.compute(matrix);
  const Eigen::VectorXd x = decomposition.solve(right);
  return {x.data(), x.data() + x.size()};
}

std::optional<Vector> solve_definite(const Matrix& a, std::span<const double> b, double min_pivot) {
  if (a.columns() == 0) return Vector();
  const Eigen::LLT<Eigen::MatrixXd> cholesky(transpose_of(a));
  const Eigen::VectorXd pivots = cholesky.matrixLLT().diagonal().cwiseAbs2();
  if (cholesky.info() != Eigen::Success || pivots.minCoeff() < min_pivot * pivots.maxCoeff()) {
    return std::nullopt;
  }
  const Eigen::VectorXd x = cholesky.solve(column_of(b));
  return std::vector(x.data(), x.data() + x.size());
}

Vector solve_factored(const Matrix& r, std::span<const double> b, double rank_threshold) {
  Matrix transposed(r.columns(), r.rows());
  transpose_of(transposed) = transpose_of(r).transpose();
  return least_squares(r, least_squares(transposed, b, rank_threshold), rank_threshold);
}

}  // namespace glmsweep::reference
