#include "host/reference/objective.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/reference/stripes.hpp"

namespace glmsweep::reference {
namespace {

/// Calls use(start, block) on consecutive blocks of the design that fit in a cache.
template <class Use>
void for_each_design_block(const Problem& problem, Index first, Index last, const Use& use) {
  const Index block_rows = std::clamp<Index>(32768 / (1 + problem.columns()),
                                             std::min<Index>(problem.outputs(), 128), 256);
  const auto fill = [&](Index row, std::span<double> values) { problem.read_row(row, values); };
  for_each_block(first, last, block_rows, problem.columns(), fill, use);
}

struct RowSums {
  long double loss = 0;
  double squared_residual = 0;
  Vector gradient;
};

RowSums sum_rows(const Problem& problem, const Vector& u, Index first, Index last) {
  RowSums sums{.gradient = Vector(u.size())};
  for_each_design_block(problem, first, last, [&](Index start, const Matrix& block) {
    // Linear predictors, then means, then residuals, then weighted residuals.
    Matrix values = times_transposed(block, u, problem.outputs());
    for (Index i = 0; i < block.rows(); ++i) {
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
    add_transposed_times(values, block, sums.gradient);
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
    for_each_design_block(problem, first, last, [&](Index start, const Matrix& block) {
      Matrix of_u = times_transposed(block, u, problem.outputs());
      Matrix of_v = times_transposed(block, v, problem.outputs());
      for (Index i = 0; i < block.rows(); ++i) {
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
