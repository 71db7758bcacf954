#include "host/reference/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/QR>
#include <algorithm>

namespace glmsweep::reference {
namespace {

// A row-major matrix is its own transpose in Eigen's column-major order.
Eigen::Map<const Eigen::MatrixXd> transpose_of(const Matrix& matrix) {
  return {matrix.data(), matrix.columns(), matrix.rows()};
}

}  // namespace

Matrix triangular_factor(const Matrix& top, const Matrix& bottom) {
  Eigen::MatrixXd stack(top.rows() + bottom.rows(), bottom.columns());
  stack.topRows(top.rows()) = transpose_of(top).transpose();
  stack.bottomRows(bottom.rows()) = transpose_of(bottom).transpose();
  const Eigen::HouseholderQR<Eigen::MatrixXd> qr(stack);

  Matrix factor(std::min(stack.rows(), stack.cols()), stack.cols());
  for (Index i = 0; i < factor.rows(); ++i) {
    for (Index j = i; j < factor.columns(); ++j) {
      factor(i, j) = qr.matrixQR()(i, j);
    }
  }
  return factor;
}

void add_gram(const Matrix& rows, Matrix& gram) {
  Eigen::Map<Eigen::MatrixXd> transposed(gram.data(), gram.rows(), gram.rows());
  transposed.selfadjointView<Eigen::Upper>().rankUpdate(transpose_of(rows));
}

std::vector<double> least_squares(const Matrix& a, std::span<const double> b,
                                  double rank_threshold) {
  if (a.columns() == 0) {
    return {};
  }
  const Eigen::MatrixXd matrix = transpose_of(a).transpose();
  const Eigen::VectorXd right = Eigen::Map<const Eigen::VectorXd>(b.data(), a.rows());
  Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> decomposition;
  decomposition.setThreshold(rank_threshold);
  decomposition.compute(matrix);
  const Eigen::VectorXd x = decomposition.solve(right);
  return {x.data(), x.data() + x.size()};
}

std::optional<std::vector<double>> solve_definite(const Matrix& a, std::span<const double> b,
                                                  double least_pivot) {
  if (a.columns() == 0) {
    return std::vector<double>();
  }
  const Eigen::LLT<Eigen::MatrixXd> cholesky(transpose_of(a));
  const Eigen::VectorXd pivots = cholesky.matrixLLT().diagonal().cwiseAbs2();
  if (cholesky.info() != Eigen::Success || pivots.minCoeff() < least_pivot * pivots.maxCoeff()) {
    return std::nullopt;
  }
  const Eigen::VectorXd x = cholesky.solve(Eigen::Map<const Eigen::VectorXd>(b.data(), a.rows()));
  return std::vector(x.data(), x.data() + x.size());
}

std::vector<double> solve_factored(const Matrix& r, std::span<const double> b,
                                   double rank_threshold) {
  Matrix transposed(r.columns(), r.rows());
  for (Index i = 0; i < r.rows(); ++i) {
    for (Index j = 0; j < r.columns(); ++j) {
      transposed(j, i) = r(i, j);
    }
  }
  return least_squares(r, least_squares(transposed, b, rank_threshold), rank_threshold);
}

}  // namespace glmsweep::reference
