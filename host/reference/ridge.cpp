#include "host/reference/ridge.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "host/reference/line_search.hpp"
#include "host/reference/model/stripes.hpp"

namespace glmsweep::reference {
namespace {

/// Well above the rounding of standardised columns, and well below NIST Filip's 1 / 4e9.
constexpr double kRankThreshold = 1e-13;
/// Below this ratio of Cholesky pivots, a Newton step comes from QR of the rows.
constexpr double kMinPivot = 1e-11;
constexpr int kMaxNewtonSteps = 200;

void scale(std::span<double> values, double factor) {
  for (double& value : values) value *= factor;
}

/// The norms of the columns with the ridge diagonal stacked on them. Dividing by these keeps a
/// heavily penalised column from hiding the others below the rank threshold. At lambda 0 they are
/// all 1, so the least norm is still that of u.
Vector column_norms(Vector diagonal) {
  for (double& entry : diagonal) entry = std::hypot(1.0, entry);
  return diagonal;
}

Vector divided(Vector values, const Vector& divisors) {
  for (size_t j = 0; j < values.size(); ++j) values[j] /= divisors[j];
  return values;
}

/// The R of QR of the problem's rows, each written by fill(row, values).
template <class Fill>
Matrix factor_filled_rows(const Problem& problem, Index width, const Fill& fill) {
  const auto factor_stripe = [&](Index first, Index last) {
    Matrix factor(0, width);
    for_each_block(
        first, last, tall_block_rows(width), width, fill,
        [&](Index /*start*/, const Matrix& block) { factor = triangular_factor(factor, block); });
    return factor;
  };
  Matrix whole(0, width);
  for (const Matrix& part : map_stripes(problem, factor_stripe)) {
    whole = triangular_factor(whole, part);
  }
  return whole;
}

/// Solves T x = t, where the first `columns` rows of `triangle` are [T, t]. Nothing if T is
/// singular.
std::optional<Vector> back_substitute(const Matrix& triangle, Index columns) {
  Vector x(columns);
  for (Index i = columns - 1; i >= 0; --i) {
    if (std::abs(triangle(i, i)) < kRankThreshold) return std::nullopt;
    double rest = triangle(i, columns);
    for (Index j = i + 1; j < columns; ++j) rest -= triangle(i, j) * x[j];
    x[i] = rest / triangle(i, i);
  }
  return x;
}

/// A row times sqrt(w c), where c is its loss's curvature.
void read_curved_row(const Problem& problem, const Vector& u, Index row, std::span<double> values) {
  problem.read_row(row, values);
  scale(values, std::sqrt(problem.weight(row) * problem.loss(row, dot(values, u)).curvature));
}

/// N^-1 (A' diag(w c) A + diagonal^2) N^-1, where N holds the column norms.
Matrix scaled_hessian(const Problem& problem, const Vector& diagonal, const Vector& u) {
  const Index columns = problem.columns();
  const auto fill = [&](Index row, std::span<double> values) {
    read_curved_row(problem, u, row, values);
  };
  const Vector norms = column_norms(diagonal);
  Matrix hessian = gram_of_rows(problem, columns, fill);
  for (Index i = 0; i < columns; ++i) {
    for (Index j = 0; j < columns; ++j) hessian(i, j) = hessian(i, j) / norms[i] / norms[j];
    hessian(i, i) += std::pow(diagonal[i] / norms[i], 2);
  }
  return hessian;
}

/// An R with R' R = scaled_hessian(). QR of the rows resolves twice as many digits as Cholesky.
Matrix scaled_hessian_factor(const Problem& problem, const Vector& diagonal, const Vector& u) {
  const Index columns = problem.columns();
  const Vector norms = column_norms(diagonal);
  Matrix penalty_rows(columns, columns);
  for (Index j = 0; j < columns; ++j) penalty_rows(j, j) = diagonal[j] / norms[j];
  const auto fill = [&](Index row, std::span<double> values) {
    read_curved_row(problem, u, row, values);
    std::ranges::transform(values, norms, values.begin(), std::divides());
  };
  return triangular_factor(penalty_rows, factor_filled_rows(problem, columns, fill));
}

}  // namespace

Matrix factor_rows(const Problem& problem) {
  const auto fill = [&](Index row, std::span<double> values) {
    problem.read_row(row, values);
    values.back() = problem.target(row);
    scale(values, std::sqrt(problem.weight(row)));
  };
  return factor_filled_rows(problem, problem.columns() + 1, fill);
}

Vector solve_ridge(Matrix factor, const Vector& diagonal) {
  const Index columns = std::ssize(diagonal);
  const Vector norms = column_norms(diagonal);
  if (std::ranges::any_of(diagonal, [](double entry) { return entry > 0; })) {
    Matrix penalty_rows(columns, columns + 1);
    for (Index j = 0; j < columns; ++j) {
      penalty_rows(j, j) = diagonal[j] / norms[j];
      for (Index i = 0; i < factor.rows(); ++i) factor(i, j) /= norms[j];
    }
    // With the penalty on top and no pivoting, a heavy penalty is its own column's pivot, and the
    // tiny coefficient that it leaves keeps its digits.
    factor = triangular_factor(penalty_rows, factor);
    if (std::optional<Vector> x = back_substitute(factor, columns)) {
      return divided(std::move(*x), norms);
    }
  }

  Matrix left(factor.rows(), columns);
  Vector right(factor.rows());
  for (Index i = 0; i < factor.rows(); ++i) {
    std::ranges::copy(factor.row(i).first(columns), left.row(i).begin());
    right[i] = factor(i, columns);
  }
  return divided(least_squares(left, right, kRankThreshold), norms);
}

Vector solve_by_irls(const Problem& problem, const Penalty& penalty, double tolerance) {
  const Vector& diagonal = penalty.ridge;
  const Vector norms = column_norms(diagonal);
  Iterate current = iterate_at(problem, penalty, problem.origin());
  Matrix hessian;
  Matrix factor;
  bool refresh = true;
  for (int steps = 0; steps < kMaxNewtonSteps && current.at.kkt > tolerance; ++steps) {
    if (refresh) hessian = scaled_hessian(problem, diagonal, current.u);
    const Vector gradient = divided(current.at.gradient, norms);
    std::optional<Vector> step = solve_definite(hessian, gradient, kMinPivot);
    if (!step) {
      if (refresh) factor = scaled_hessian_factor(problem, diagonal, current.u);
      step = solve_factored(factor, gradient, kRankThreshold);
    }
    std::optional<Iterate> next = backtrack(problem, penalty, current, divided(*step, norms));
    if (!next && refresh) break;
    refresh = !next || next->at.kkt > kFastContraction * current.at.kkt;
    if (next) current = std::move(*next);
  }
  return current.u;
}

}  // namespace glmsweep::reference
