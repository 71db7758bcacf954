#include "host/reference/objective.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/reference/stripes.hpp"

namespace glmsweep::reference {
namespace {

double loss(Family family, double y, double z) {
  if (family == Family::gaussian) {
    return (z - y) * (z - y) / 2;
  }
  // log(1 + exp(against)), in a form that cannot overflow.
  const double against = y == 1 ? -z : z;
  return std::max(against, 0.0) + std::log1p(std::exp(-std::abs(against)));
}

struct RowSums {
  long double loss = 0;
  double squared_residual = 0;
  Vector gradient;
};

RowSums sum_rows(const Problem& problem, const Vector& u, Index first, Index last) {
  RowSums sums{.gradient = Vector(u.size())};
  Vector row(u.size());
  for (Index i = first; i < last; ++i) {
    problem.read_row(i, row);
    const double z = dot(row, u);
    const double residual = prediction(problem.family(), z) - problem.target(i);
    const double weighted = problem.weight(i) * residual;
    sums.loss += problem.weight(i) * loss(problem.family(), problem.target(i), z);
    sums.squared_residual += weighted * residual;
    for (size_t j = 0; j < row.size(); ++j) {
      sums.gradient[j] += weighted * row[j];
    }
  }
  return sums;
}

}  // namespace

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

double prediction(Family family, double z) {
  return family == Family::gaussian ? z : 1 / (1 + std::exp(-z));
}

Evaluation evaluate(const Problem& problem, double lambda, const Vector& u) {
  Evaluation at{.gradient = Vector(u.size())};
  double squared_residual = 0;
  for (const RowSums& sums : map_stripes(
           problem, [&](Index first, Index last) { return sum_rows(problem, u, first, last); })) {
    at.objective += static_cast<double>(sums.loss);
    squared_residual += sums.squared_residual;
    for (size_t j = 0; j < u.size(); ++j) {
      at.gradient[j] += sums.gradient[j];
    }
  }
  at.residual = std::sqrt(squared_residual);

  for (size_t j = 0; j < u.size(); ++j) {
    const double slope = lambda * u[j] * problem.penalty()[j] * problem.penalty()[j];
    at.objective += slope * u[j] / 2;
    at.gradient[j] += slope;
    at.kkt = std::isnan(at.gradient[j]) ? std::numeric_limits<double>::infinity()
                                        : std::max(at.kkt, std::abs(at.gradient[j]));
  }
  return at;
}

double prediction_distance(const Problem& problem, const Vector& u, const Vector& v) {
  const Vector squares = map_stripes(problem, [&](Index first, Index last) {
    double sum = 0;
    Vector row(u.size());
    for (Index i = first; i < last; ++i) {
      problem.read_row(i, row);
      const double difference =
          prediction(problem.family(), dot(row, u)) - prediction(problem.family(), dot(row, v));
      sum += problem.weight(i) * difference * difference;
    }
    return sum;
  });
  return std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
}

}  // namespace glmsweep::reference
