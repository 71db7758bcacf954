#include "host/reference/objective.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/base/views.hpp"
#include "host/reference/stripes.hpp"

namespace glmsweep::reference {
namespace {

/// Some consecutive rows of the design.
struct DenseBlock {
  Matrix times(const Vector& u, Index outputs) const { return times_transposed(rows, u, outputs); }
  void add_transposed_times(const Matrix& values, Vector& sum) const {
    reference::add_transposed_times(values, rows, sum);
  }

  const Matrix& rows;
};

struct SparseBlock {
  Matrix times(const Vector& u, Index outputs) const {
    Matrix z(rows.rows(), outputs);
    for (Index k = 0; k < outputs; ++k) {
      const std::span<const double> own(&u[k * shifts.size()], shifts.size());
      const double shift = dot(own, shifts);
      for (Index i = 0; i < z.rows(); ++i) {
        double sum = -shift;
        detail::for_each_entry(rows, i, [&](Index j, double value) { sum += value * own[j]; });
        z(i, k) = sum;
      }
    }
    return z;
  }
  void add_transposed_times(const Matrix& values, Vector& sum) const {
    for (Index k = 0; k < values.columns(); ++k) {
      const std::span<double> own(&sum[k * shifts.size()], shifts.size());
      double total = 0;
      for (Index i = 0; i < values.rows(); ++i) {
        const double factor = values(i, k);
        total += factor;
        detail::for_each_entry(rows, i, [&](Index j, double value) { own[j] += value * factor; });
      }
      add_multiple(-total, shifts, own);
    }
  }

  MatrixView rows;
  const Vector& shifts;
};

/// Calls use(start, block) on consecutive blocks of the design. Dense ones fit in a cache.
template <class Use>
void for_each_design_block(const Problem& problem, Index first, Index last, const Use& use) {
  if (problem.is_sparse()) {
    return use(first,
               SparseBlock{detail::rows_of(problem.sparse_rows().view(), first, last - first),
                           problem.shifts()});
  }
  const Index block_rows = std::clamp<Index>(32768 / (1 + problem.columns()),
                                             std::min<Index>(problem.outputs(), 128), 256);
  const auto fill = [&](Index row, std::span<double> values) { problem.read_row(row, values); };
  for_each_block(first, last, block_rows, problem.columns(), fill,
                 [&](Index start, const Matrix& block) { use(start, DenseBlock{block}); });
}

struct RowSums {
  long double loss = 0;
  double squared_residual = 0;
  Vector gradient;
};

RowSums sum_rows(const Problem& problem, const Vector& u, Index first, Index last) {
  RowSums sums{.gradient = Vector(u.size())};
  for_each_design_block(problem, first, last, [&](Index start, const auto& block) {
    // Linear predictors, then means, then residuals, then weighted residuals.
    Matrix values = block.times(u, problem.outputs());
    for (Index i = 0; i < values.rows(); ++i) {
      const std::span<double> row = values.row(i);
      const double weight = problem.weight(start + i);
      const double y = problem.target(start + i);
      sums.loss += weight * problem.loss().value(y, row);
      problem.loss().to_means(row);
      if (problem.traits().is_softmax) {
        // Minus the other classes' sum keeps the digits that p - 1 would lose.
        row[static_cast<size_t>(y)] = 0;
        row[static_cast<size_t>(y)] = -std::accumulate(row.begin(), row.end(), 0.0);
      } else {
        row[0] -= y;
      }
      sums.squared_residual += weight * dot(row, row);
      for (double& residual : row) residual *= weight;
    }
    block.add_transposed_times(values, sums.gradient);
  });
  return sums;
}

}  // namespace

double least_subgradient(double slope, double l1, double x) {
  return x == 0 ? slope - std::clamp(slope, -l1, l1) : slope + std::copysign(l1, x);
}

Evaluation evaluate(const Problem& problem, const Penalty& penalty, const Vector& u) {
  Evaluation at{.gradient = Vector(u.size()), .subgradient = Vector(u.size())};
  long double objective = 0;
  double squared_residual = 0;
  for (const RowSums& sums : map_stripes(
           problem, [&](Index first, Index last) { return sum_rows(problem, u, first, last); })) {
    objective += sums.loss;
    squared_residual += sums.squared_residual;
    add_multiple(1, sums.gradient, at.gradient);
  }
  at.residual = std::sqrt(squared_residual);

  for (size_t entry = 0; entry < u.size(); ++entry) {
    const size_t j = entry % penalty.l1.size();
    if (u[entry] != 0) {
      const double scaled = penalty.ridge[j] * u[entry];
      objective += scaled * scaled / 2 + penalty.l1[j] * std::abs(u[entry]);
      at.gradient[entry] += scaled * penalty.ridge[j];
    }
    const double least = least_subgradient(at.gradient[entry], penalty.l1[j], u[entry]);
    at.subgradient[entry] = least;
    at.kkt = std::isnan(least) ? std::numeric_limits<double>::infinity()
                               : std::max(at.kkt, std::abs(least));
  }
  at.objective = static_cast<double>(objective);
  return at;
}

double prediction_distance(const Problem& problem, const Vector& u, const Vector& v) {
  const Vector squares = map_stripes(problem, [&](Index first, Index last) {
    double sum = 0;
    for_each_design_block(problem, first, last, [&](Index start, const auto& block) {
      Matrix of_u = block.times(u, problem.outputs());
      Matrix of_v = block.times(v, problem.outputs());
      for (Index i = 0; i < of_u.rows(); ++i) {
        problem.loss().to_means(of_u.row(i));
        problem.loss().to_means(of_v.row(i));
        add_multiple(-1, of_v.row(i), of_u.row(i));
        sum += problem.weight(start + i) * dot(of_u.row(i), of_u.row(i));
      }
    });
    return sum;
  });
  return std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
}

}  // namespace glmsweep::reference
