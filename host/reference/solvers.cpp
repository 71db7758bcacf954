#include "host/reference/solvers.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "host/reference/objective.hpp"
#include "host/reference/stripes.hpp"

namespace glmsweep::reference {
namespace {

/// Well above the rounding of standardised columns, and well below NIST Filip's 1 / 4e9.
constexpr double kRankThreshold = 1e-13;
/// Below this ratio of Cholesky pivots, a Newton step comes from QR of the rows.
constexpr double kLeastPivot = 1e-11;
constexpr double kAbsentClassProbability = 1e-7;
constexpr int kMostNewtonSteps = 200;
constexpr int kMostHalvings = 50;
constexpr double kSufficientDecrease = 1e-4;
/// A Hessian is kept for as long as each step shrinks the gradient by this factor.
constexpr double kFastContraction = 0.3;

/// Calls use(block) on consecutive blocks of rows, each row written by fill(row, values).
template <class Fill, class Use>
void for_each_block(Index first, Index last, Index columns, const Fill& fill, const Use& use) {
  const Index block_rows = std::max<Index>(4 * columns, 512);
  for (Index start = first; start < last; start += block_rows) {
    Matrix block(std::min(block_rows, last - start), columns);
    for (Index i = 0; i < block.rows(); ++i) {
      fill(start + i, block.row(i));
    }
    use(block);
  }
}

void scale(std::span<double> values, double factor) {
  for (double& value : values) {
    value *= factor;
  }
}

/// sqrt(lambda) penalty_j: the diagonal that ridge stacks on the rows.
Vector ridge_diagonal(const Problem& problem, double lambda) {
  Vector diagonal = problem.penalty();
  scale(diagonal, std::sqrt(lambda));
  return diagonal;
}

/// The norms of the columns with the ridge diagonal stacked on them. Dividing by these keeps a
/// heavily penalised column from hiding the others below the rank threshold. At lambda 0 they are
/// all 1, so the least norm is still that of u.
Vector column_norms(Vector diagonal) {
  for (double& entry : diagonal) {
    entry = std::hypot(1.0, entry);
  }
  return diagonal;
}

Vector divided(Vector values, const Vector& divisors) {
  for (size_t j = 0; j < values.size(); ++j) {
    values[j] /= divisors[j];
  }
  return values;
}

/// The R of QR of the problem's rows, each written by fill(row, values).
template <class Fill>
Matrix factor_filled_rows(const Problem& problem, Index width, const Fill& fill) {
  const auto factor_stripe = [&](Index first, Index last) {
    Matrix factor(0, width);
    for_each_block(first, last, width, fill,
                   [&](const Matrix& block) { factor = triangular_factor(factor, block); });
    return factor;
  };
  Matrix whole(0, width);
  for (const Matrix& part : map_stripes(problem, factor_stripe)) {
    whole = triangular_factor(whole, part);
  }
  return whole;
}

Matrix factor_rows(const Problem& problem) {
  return factor_filled_rows(problem, problem.columns() + 1,
                            [&](Index row, std::span<double> values) {
                              problem.read_row(row, values);
                              values.back() = problem.target(row);
                              scale(values, std::sqrt(problem.weight(row)));
                            });
}

/// Solves T x = t, where the first `columns` rows of `triangle` are [T, t]. Nothing if T is
/// singular.
std::optional<Vector> back_substitute(const Matrix& triangle, Index columns) {
  Vector x(columns);
  for (Index i = columns - 1; i >= 0; --i) {
    if (std::abs(triangle(i, i)) < kRankThreshold) {
      return std::nullopt;
    }
    double rest = triangle(i, columns);
    for (Index j = i + 1; j < columns; ++j) {
      rest -= triangle(i, j) * x[j];
    }
    x[i] = rest / triangle(i, i);
  }
  return x;
}

/// Minimises |R u - r|^2 + lambda |penalty * u|^2, where factor = [R, r].
Vector solve_ridge(const Problem& problem, Matrix factor, double lambda) {
  const Index columns = problem.columns();
  const Vector diagonal = ridge_diagonal(problem, lambda);
  const Vector norms = column_norms(diagonal);
  if (lambda > 0) {
    Matrix penalty_rows(columns, columns + 1);
    for (Index j = 0; j < columns; ++j) {
      penalty_rows(j, j) = diagonal[j] / norms[j];
      for (Index i = 0; i < factor.rows(); ++i) {
        factor(i, j) /= norms[j];
      }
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

/// A row times sqrt(w p (1 - p)), where sqrt(p (1 - p)) = 1 / (2 cosh(z / 2)).
void read_curved_row(const Problem& problem, const Vector& u, Index row, std::span<double> values) {
  problem.read_row(row, values);
  scale(values, std::sqrt(problem.weight(row)) / (2 * std::cosh(dot(values, u) / 2)));
}

/// N^-1 (A' diag(w p (1 - p)) A + diagonal^2) N^-1, where N holds the column norms.
Matrix scaled_hessian(const Problem& problem, const Vector& diagonal, const Vector& u) {
  const Index columns = problem.columns();
  const auto fill = [&](Index row, std::span<double> values) {
    read_curved_row(problem, u, row, values);
  };
  const std::vector<Matrix> grams = map_stripes(problem, [&](Index first, Index last) {
    Matrix gram(columns, columns);
    for_each_block(first, last, columns, fill, [&](const Matrix& block) { add_gram(block, gram); });
    return gram;
  });

  const Vector norms = column_norms(diagonal);
  Matrix hessian(columns, columns);
  for (Index i = 0; i < columns; ++i) {
    for (Index j = 0; j <= i; ++j) {
      double sum = 0;
      for (const Matrix& gram : grams) {
        sum += gram(i, j);
      }
      hessian(i, j) = hessian(j, i) = sum / norms[i] / norms[j];
    }
    hessian(i, i) += std::pow(diagonal[i] / norms[i], 2);
  }
  return hessian;
}

/// An R with R' R = scaled_hessian(), from the rows, which resolves twice as many digits.
Matrix scaled_hessian_factor(const Problem& problem, const Vector& diagonal, const Vector& u) {
  const Index columns = problem.columns();
  const Vector norms = column_norms(diagonal);
  Matrix penalty_rows(columns, columns);
  for (Index j = 0; j < columns; ++j) {
    penalty_rows(j, j) = diagonal[j] / norms[j];
  }
  const auto fill = [&](Index row, std::span<double> values) {
    read_curved_row(problem, u, row, values);
    std::ranges::transform(values, norms, values.begin(), std::divides());
  };
  return triangular_factor(penalty_rows, factor_filled_rows(problem, columns, fill));
}

struct Iterate {
  Vector u;
  Evaluation at;
};

/// Armijo backtracking along -step. Near the optimum the objective no longer resolves progress, so
/// a step that leaves it level within rounding is taken if it shrinks the gradient.
std::optional<Iterate> backtrack(const Problem& problem, double lambda, const Iterate& from,
                                 const Vector& step) {
  const double slope = dot(from.at.gradient, step);
  const double rounding = 64 * std::numeric_limits<double>::epsilon() * from.at.objective;
  for (int halvings = 0; halvings < kMostHalvings; ++halvings) {
    const double length = std::ldexp(1.0, -halvings);
    Iterate to{from.u, {}};
    for (size_t j = 0; j < step.size(); ++j) {
      to.u[j] -= length * step[j];
    }
    to.at = evaluate(problem, lambda, to.u);
    const double decrease = from.at.objective - to.at.objective;
    if (decrease > std::max(kSufficientDecrease * length * slope, rounding) ||
        (std::abs(decrease) <= rounding && to.at.kkt < from.at.kkt)) {
      return to;
    }
    if (length * slope <= rounding) {
      break;
    }
  }
  return std::nullopt;
}

Vector solve_logistic(const Problem& problem, double lambda, double tolerance) {
  Iterate current{Vector(problem.columns()), {}};
  if (problem.lacks_a_class()) {
    const double logit = std::log(kAbsentClassProbability / (1 - kAbsentClassProbability));
    current.u[0] = problem.target(0) == 1 ? -logit : logit;
    return current.u;
  }

  const Vector diagonal = ridge_diagonal(problem, lambda);
  const Vector norms = column_norms(diagonal);
  current.at = evaluate(problem, lambda, current.u);
  Matrix hessian;
  Matrix factor;
  bool refresh = true;
  for (int steps = 0; steps < kMostNewtonSteps && current.at.kkt > tolerance; ++steps) {
    if (refresh) {
      hessian = scaled_hessian(problem, diagonal, current.u);
    }
    const Vector gradient = divided(current.at.gradient, norms);
    std::optional<Vector> step = solve_definite(hessian, gradient, kLeastPivot);
    if (!step) {
      if (refresh) {
        factor = scaled_hessian_factor(problem, diagonal, current.u);
      }
      step = solve_factored(factor, gradient, kRankThreshold);
    }
    std::optional<Iterate> next = backtrack(problem, lambda, current, divided(*step, norms));
    if (!next && refresh) {
      break;
    }
    refresh = !next || next->at.kkt > kFastContraction * current.at.kkt;
    if (next) {
      current = std::move(*next);
    }
  }
  return current.u;
}

}  // namespace

Vector ProblemSolver::solve(double lambda) {
  if (problem_.family() == Family::binomial) {
    return solve_logistic(problem_, lambda, tolerance_);
  }
  if (!factor_) {
    factor_ = factor_rows(problem_);
  }
  return solve_ridge(problem_, *factor_, lambda);
}

}  // namespace glmsweep::reference
