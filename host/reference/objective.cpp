#include "host/reference/objective.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/reference/stripes.hpp"

namespace glmsweep::reference {
namespace {

/// log(sum exp(z)) - z[label], in a form that cannot overflow and keeps the digits of a small loss.
double softmax_loss(std::span<const double> z, size_t label) {
  const auto top = std::ranges::max_element(z);
  double rest = 0;
  for (auto other = z.begin(); other != z.end(); ++other) {
    rest += other == top ? 0 : std::exp(*other - *top);
  }
  return (*top - z[label]) + std::log1p(rest);
}

double loss(Family family, double y, std::span<const double> z) {
  if (family == Family::gaussian) {
    return (z[0] - y) * (z[0] - y) / 2;
  }
  const auto label = static_cast<size_t>(y);
  return family == Family::binomial ? softmax_loss(std::array{0.0, z[0]}, label)
                                    : softmax_loss(z, label);
}

/// Calls use(start, block) on consecutive blocks of the design that fit in a cache.
template <class Use>
void for_each_design_block(const Problem& problem, Index first, Index last, const Use& use) {
  const Index block_rows = std::clamp<Index>(32768 / (1 + problem.columns()),
                                             std::min<Index>(problem.outputs(), 128), 256);
  Matrix block;
  for (Index start = first; start < last; start += block_rows) {
    if (const Index rows = std::min(block_rows, last - start); rows != block.rows()) {
      block = Matrix(rows, problem.columns());
    }
    for (Index i = 0; i < block.rows(); ++i) {
      problem.read_row(start + i, block.row(i));
    }
    use(start, block);
  }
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
      sums.loss += weight * loss(problem.family(), y, row);
      to_means(problem.family(), row);
      if (problem.family() == Family::multinomial) {
        // Minus the other classes' sum keeps the digits that p - 1 would lose.
        row[static_cast<size_t>(y)] = 0;
        row[static_cast<size_t>(y)] = -std::accumulate(row.begin(), row.end(), 0.0);
      } else {
        row[0] -= y;
      }
      sums.squared_residual += weight * dot(row, row);
      for (double& residual : row) {
        residual *= weight;
      }
    }
    add_transposed_times(values, block, sums.gradient);
  });
  return sums;
}

}  // namespace

double least_subgradient(double slope, double l1, double x) {
  return x == 0 ? slope - std::clamp(slope, -l1, l1) : slope + std::copysign(l1, x);
}

void to_means(Family family, std::span<double> z) {
  if (family == Family::binomial) {
    z[0] = 1 / (1 + std::exp(-z[0]));
  } else if (family == Family::multinomial) {
    const double top = std::ranges::max(z);
    double total = 0;
    for (double& value : z) {
      value = std::exp(value - top);
      total += value;
    }
    for (double& value : z) {
      value /= total;
    }
  }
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
        to_means(problem.family(), of_u.row(i));
        to_means(problem.family(), of_v.row(i));
        add_multiple(-1, of_v.row(i), of_u.row(i));
        sum += problem.weight(start + i) * dot(of_u.row(i), of_u.row(i));
      }
    });
    return sum;
  });
  return std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
}

}  // namespace glmsweep::reference
