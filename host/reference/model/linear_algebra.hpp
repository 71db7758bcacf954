// The dense operations that the reference solver needs. Eigen stays behind this header.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "glmsweep/api.hpp"

namespace glmsweep::reference {

using Vector = std::vector<double>;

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
  std::span<const double> row(Index i) const {
    return {data() + i * columns_, static_cast<size_t>(columns_)};
  }

 private:
  Index rows_ = 0;
  Index columns_ = 0;
  Vector values_;
};

double dot(std::span<const double> a, std::span<const double> b);

/// y += factor * x
void add_multiple(double factor, std::span<const double> x, std::span<double> y);

/// a * b', where b is row-major and has a's number of columns.
Matrix times_transposed(const Matrix& a, std::span<const double> b, Index b_rows);

/// sum += a' * b, where sum is row-major.
void add_transposed_times(const Matrix& a, const Matrix& b, std::span<double> sum);

/// a = L Q by Householder reflections, where Q has min(rows, columns) orthonormal rows.
class LqFactors {
 public:
  explicit LqFactors(Matrix a);

  /// [rows, min(rows, columns)]
  Matrix lower() const;
  /// Q' v
  Vector expand(std::span<const double> v) const;

 private:
  /// L, with the reflections' vectors to its right.
  Matrix packed_;
  Vector reflections_;
};

/// R of the Householder QR of `top` stacked on `bottom`: [min(rows, columns), columns].
Matrix triangular_factor(const Matrix& top, const Matrix& bottom);

/// Adds rows' * rows to the lower triangle of `gram`.
void add_gram(const Matrix& rows, Matrix& gram);

/// The x of least norm among those that minimise |a x - b|, by a complete orthogonal decomposition.
/// Pivots below `rank_threshold` times the largest count as 0.
Vector least_squares(const Matrix& a, std::span<const double> b, double rank_threshold);

/// Solves A x = b by Cholesky. Nothing if a pivot is below `min_pivot` times the largest.
std::optional<Vector> solve_definite(const Matrix& a, std::span<const double> b, double min_pivot);

/// The solution of least norm of R' R x = b.
Vector solve_factored(const Matrix& r, std::span<const double> b, double rank_threshold);

}  // namespace glmsweep::reference
