#include "host/reference/model/objective.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/base/views.hpp"
#include "host/reference/model/stripes.hpp"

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
  double squared_curvature = 0;
  Vector gradient;
};

/// Replaces a row's linear predictors by its loss's derivatives.
RowLoss to_residuals(const Problem& problem, Index row, std::span<double> z) {
  if (!problem.traits().is_softmax) {
    const RowLoss own = problem.loss(row, z[0]);
    z[0] = own.slope;
    return own;
  }
  const double y = problem.target(row);
  const double value = softmax_loss(y, z);
  softmax(z);
  // Minus the other classes' sum keeps the digits that p - 1 would lose.
  z[static_cast<size_t>(y)] = 0;
  z[static_cast<size_t>(y)] = -std::accumulate(z.begin(), z.end(), 0.0);
  return {value, 0, 0};
}

RowSums sum_rows(const Problem& problem, const Vector& u, Index first, Index last) {
  RowSums sums{.gradient = Vector(u.size())};
  for_each_design_block(problem, first, last, [&](Index start, const auto& block) {
    // Linear predictors, then residuals, then weighted residuals.
    Matrix values = block.times(u, problem.outputs());
    for (Index i = 0; i < values.rows(); ++i) {
      const std::span<double> row = values.row(i);
      const double weight = problem.weight(start + i);
      const RowLoss own = to_residuals(problem, start + i, row);
      sums.loss += weight * own.value;
      sums.squared_residual += weight * dot(row, row);
      sums.squared_curvature += weight * own.curvature * own.curvature;
      for (double& residual : row) residual *= weight;
    }
    block.add_transposed_times(values, sums.gradient);
  });
  return sums;
}

RowSums sum_subjects(const Problem& problem, const Vector& u) {
  RowSums sums{.gradient = Vector(u.size())};
  Vector z(problem.rows());
  for_each_design_block(problem, 0, problem.rows(), [&](Index start, const auto& block) {
    const Matrix values = block.times(u, 1);
    for (Index i = 0; i < values.rows(); ++i)
      z[start + i] = values(i, 0) + problem.offset(start + i);
  });
  sums.loss = problem.partial_likelihood().evaluate(z);
  for (Index i = 0; i < problem.rows(); ++i)
    sums.squared_residual += z[i] == 0 ? 0 : z[i] * z[i] / problem.weight(i);
  for_each_design_block(problem, 0, problem.rows(), [&](Index start, const auto& block) {
    Matrix values(block.rows.rows(), 1);
    std::copy_n(&z[start], values.rows(), values.data());
    block.add_transposed_times(values, sums.gradient);
  });
  return sums;
}

/// For a group's entries, sets the subgradient, and returns its Euclidean norm. At 0 it is the
/// gradient, shrunk by as much as the penalty allows.
double set_group_subgradient(const Penalty& penalty, std::span<const Index> entries,
                             const Vector& u, Evaluation& at) {
  const double norm = penalty.group_norm(entries, u);
  double ratio = 0;
  for (const Index e : entries) ratio = std::hypot(ratio, at.gradient[e] / penalty.l1_of(e));
  double length = 0;
  for (const Index e : entries) {
    const double l1 = penalty.l1_of(e);
    at.subgradient[e] = norm > 0 ? at.gradient[e] + l1 * (l1 * u[e] / norm)
                                 : at.gradient[e] * (1 - 1 / std::max(ratio, 1.0));
    length = std::hypot(length, at.subgradient[e]);
  }
  return length;
}

}  // namespace

double least_subgradient(double slope, double l1, double x) {
  return x == 0 ? slope - std::clamp(slope, -l1, l1) : slope + std::copysign(l1, x);
}

Evaluation evaluate(const Problem& problem, const Penalty& penalty, const Vector& u) {
  Evaluation at{.gradient = Vector(u.size()), .subgradient = Vector(u.size())};
  long double objective = 0;
  double squared_residual = 0;
  double squared_curvature = 0;
  const auto sum_stripe = [&](Index first, Index last) {
    return sum_rows(problem, u, first, last);
  };
  for (const RowSums& sums : problem.traits().is_survival ? std::vector{sum_subjects(problem, u)}
                                                          : map_stripes(problem, sum_stripe)) {
    objective += sums.loss;
    squared_residual += sums.squared_residual;
    squared_curvature += sums.squared_curvature;
    add_multiple(1, sums.gradient, at.gradient);
  }
  at.residual = std::sqrt(squared_residual);
  at.curvature = std::sqrt(squared_curvature);
  const auto count = [&](double violation) {
    at.kkt = std::isnan(violation) ? std::numeric_limits<double>::infinity()
                                   : std::max(at.kkt, std::abs(violation));
  };
  for (size_t entry = 0; entry < u.size(); ++entry) {
    const size_t j = entry % penalty.l1.size();
    if (u[entry] != 0) {
      const double scaled = penalty.ridge[j] * u[entry];
      objective += scaled * scaled / 2;
      at.gradient[entry] += scaled * penalty.ridge[j];
    }
    if (!penalty.groups.empty() && penalty.l1[j] > 0) continue;
    if (u[entry] != 0) objective += penalty.l1[j] * std::abs(u[entry]);
    double least = least_subgradient(at.gradient[entry], penalty.l1[j], u[entry]);
    if (penalty.is_bounded(j) && u[entry] == penalty.lower[j]) least = std::min(least, 0.0);
    if (penalty.is_bounded(j) && u[entry] == penalty.upper[j]) least = std::max(least, 0.0);
    at.subgradient[entry] = least;
    count(penalty.within_bounds(j, u[entry]) == u[entry] ? least : std::nan(""));
  }
  for (const std::vector<Index>& entries : penalty.groups) {
    objective += penalty.group_norm(entries, u);
    count(set_group_subgradient(penalty, entries, u, at));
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
        for (const std::span<double> z : {of_u.row(i), of_v.row(i)}) {
          z[0] += problem.offset(start + i);
          to_predictions(problem.family(), z);
        }
        add_multiple(-1, of_v.row(i), of_u.row(i));
        sum += problem.weight(start + i) * dot(of_u.row(i), of_u.row(i));
      }
    });
    return sum;
  });
  return std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
}

}  // namespace glmsweep::reference
