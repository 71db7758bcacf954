// The dense operations that the reference solver needs. Eigen stays behind this header.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "glmsweep/api.hpp"

namespace glmsweep::reference {

/// Row-major, and zero when made.
class Matrix {
 public:
  Matrix() = default;
  Matrix(Index rows, Index columns) : rows_(rows), columns_(columns), values_(rows * columns) {}

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  double* data() { return values_.data(); }
  const double* data() const { return values_.data(); }
  double& operator()(Index i, Index j) { return values_[i * columns_ + j]; }
  double operator()(Index i, Index j) const { return values_[i * columns_ + j]; }
  std::span<double> row(Index i) { return {data() + i * columns_, static_cast<size_t>(columns_)}; }

 private:
  Index rows_ = 0;
  Index columns_ = 0;
  std::vector<double> values_;
};

/// R of the Householder QR of `top` stacked on `bottom`: [min(rows, columns), columns].
Matrix triangular_factor(const Matrix& top, const Matrix& bottom);

/// Adds rows' * rows to the lower triangle of `gram`.
void add_gram(const Matrix& rows, Matrix& gram);

/// The x of least norm among those that minimise |a x - b|, by a complete orthogonal decomposition.
/// Pivots below `rank_threshold` times the largest count as 0.
std::vector<double> least_squares(const Matrix& a, std::span<const double> b,
                                  double rank_threshold);

/// Solves A x = b by Cholesky. Nothing if a pivot is below `least_pivot` times the largest.
std::optional<std::vector<double>> solve_definite(const Matrix& a, std::span<const double> b,
                                                  double least_pivot);

/// The solution of least norm of R' R x = b.
std::vector<double> solve_factored(const Matrix& r, std::span<const double> b,
                                   double rank_threshold);

}  // namespace glmsweep::reference
