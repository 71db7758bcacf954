#include "host/solvers/dual/unpenalised_span.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace glmsweep::detail {

UnpenalisedSpan::UnpenalisedSpan(const Design& design, const GridPath& path, Index split) {
  const Problem& problem = design.problem();
  const Scaling& scaling = design.scalings()[split];
  const Split own = problem.partition.rows_of(split);
  for (Index i = 0; i < problem.matrix.rows(); ++i) {
    const double weight = problem.weight(split, i);
    roots_.push_back(own.trains(i) ? std::sqrt(weight / scaling.train_weight) : 0);
  }
  for (const Index j : path.penalty.unpenalised_terms()) {
    if (scaling.sd[j] > 0 && scaling.ridge_weight(path, j) == 0) terms_.push_back(j);
  }
  const Index count = std::ssize(terms_);
  if (problem.options.intercept) {
    std::vector<double> ones(rows(), 1);
    ones.resize(rows() + count);
    append(std::move(ones));
  }
  if (count == 0) return;

  ColumnScaling coordinates(count);
  for (Index k = 0; k < count; ++k) {
    coordinates.centre[k] = scaling.centre(terms_[k]);
    coordinates.scale[k] = 1 / scaling.sd[terms_[k]];
  }
  const Matrices values(problem.backend, coordinates.size(), rows());
  problem.matrix.with_terms(terms_).scaled(coordinates)->gather(0, values.view());
  const RowSample all = RowSample::of_rows(values.download(), coordinates.size());
  for (Index k = 0; k < count; ++k) {
    std::vector<double> column = all.entries(k);
    column.resize(rows() + count);
    column[rows() + k] = 1;
    append(std::move(column));
  }
}

double UnpenalisedSpan::dot(std::span<const double> a, std::span<const double> b) const {
  double sum = 0;
  for (Index i = 0; i < rows(); ++i) sum += roots_[i] > 0 ? square(roots_[i]) * a[i] * b[i] : 0;
  return sum;
}

std::vector<double> UnpenalisedSpan::remove_from(std::span<double> values) const {
  std::vector<double> along;
  for (const std::vector<double>& other : columns_) {
    along.push_back(dot(other, values));
    for (size_t i = 0; i < values.size(); ++i) values[i] -= along.back() * other[i];
  }
  return along;
}

/// Gram-Schmidt, twice. `column` has a length of 1.
void UnpenalisedSpan::append(std::vector<double> column) {
  constexpr double kMinLeft = 1e-10;
  constexpr double kRounding = 16 * std::numeric_limits<double>::epsilon();
  remove_from(column);
  remove_from(column);
  const double length = std::sqrt(dot(column, column));
  if (!(length > kMinLeft)) {
    hidden_ += length;
    return remove_null(std::move(column));
  }
  for (double& value : column) value /= length;
  for (const double coefficient : std::span(column).subspan(rows())) {
    hidden_ += kRounding * std::abs(coefficient);
  }
  columns_.push_back(std::move(column));
}

/// `null` vanishes on the training rows. Later columns and nulls are made of new terms and these
/// columns, so their coefficients are orthogonal to its own too.
void UnpenalisedSpan::remove_null(std::vector<double> null) {
  const auto overlap = [&](const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin() + rows(), a.end(), b.begin() + rows(), 0.0);
  };
  const double squares = overlap(null, null);
  for (std::vector<double>& column : columns_) {
    const double along = overlap(column, null) / squares;
    for (size_t i = 0; i < column.size(); ++i) column[i] -= along * null[i];
  }
}

void UnpenalisedSpan::add_to_model(Index k, double weight, double* standardised) const {
  for (Index j = 0; j < std::ssize(terms_); ++j) {
    standardised[terms_[j]] += weight * columns_[k][rows() + j];
  }
}

}  // namespace glmsweep::detail
