#include "host/reference/problem.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace glmsweep::reference {
namespace {

/// Weighted moments of one variable, by West's update in extended precision.
class Moments {
 public:
  void add(double value, double weight) {
    if (weight_ == 0) {
      first_ = value;
    }
    varies_ = varies_ || value != first_;
    const long double before = weight_;
    const long double step = static_cast<long double>(value) - first_ - offset_;
    weight_ += weight;
    const long double share = weight / weight_;
    offset_ += share * step;
    squares_ += before * share * step * step;
  }

  bool varies() const { return varies_; }
  double mean() const { return static_cast<double>(first_ + offset_); }
  double deviation() const { return static_cast<double>(std::sqrt(squares_ / weight_)); }
  double root_mean_square() const { return std::hypot(mean(), deviation()); }

 private:
  long double weight_ = 0;
  long double offset_ = 0;  // The mean less first_.
  long double squares_ = 0;
  double first_ = 0;
  bool varies_ = false;
};

double one_if_zero(double value) { return value == 0 ? 1 : value; }

}  // namespace

std::vector<Index> training_rows(const Dataset& data, std::span<const Index> folds, Index split) {
  const bool weighted = data.weights().rows() > 0;
  std::vector<Index> rows;
  for (Index row = 0; row < data.y().rows(); ++row) {
    const bool held_out = split != kAllRows && folds[row] == split;
    if (!held_out && (!weighted || data.weights()(row) > 0)) {
      rows.push_back(row);
    }
  }
  return rows;
}

Problem::Problem(const Dataset& data, const Options& options, const Model& model, int degree,
                 std::vector<Index> rows)
    : x_(data.x()),
      family_(model.family),
      intercept_(options.intercept),
      threads_(options.threads > 0 ? options.threads : omp_get_max_threads()),
      coefficients_(1 + std::ssize(model.terms)),
      rows_(std::move(rows)) {
  read_weights(data.weights());
  read_targets(data.y(), model);
  choose_columns(model, degree, options.standardize);
}

void Problem::read_weights(const MatrixView& weights) {
  for (const Index row : rows_) {
    weights_.push_back(weights.rows() > 0 ? weights(row) : 1);
  }
  const long double total = std::accumulate(weights_.begin(), weights_.end(), 0.0L);
  for (double& weight : weights_) {
    weight = static_cast<double>(weight / total);
  }
}

void Problem::read_targets(const MatrixView& y, const Model& model) {
  const bool binomial = family_ == Family::binomial;
  Moments moments;
  for (Index i = 0; i < rows(); ++i) {
    const double value = y(rows_[i]);
    targets_.push_back(binomial ? static_cast<double>(value == model.classes.back()) : value);
    moments.add(targets_.back(), weights_[i]);
  }
  target_scale_.root_mean_square = moments.root_mean_square();
  if (binomial) {
    lacks_a_class_ = intercept_ && !moments.varies();
    return;
  }
  target_scale_.centre = intercept_ ? moments.mean() : 0;
  target_scale_.unit = one_if_zero(intercept_ ? moments.deviation() : moments.root_mean_square());
  for (double& value : targets_) {
    value = (value - target_scale_.centre) / target_scale_.unit;
  }
}

void Problem::choose_columns(const Model& model, int degree, bool standardize) {
  const Index terms = std::ranges::count_if(
      model.terms, [degree](const Term& term) { return std::ssize(term) <= degree; });
  std::vector<Moments> moments(terms);
  for (Index i = 0; i < rows(); ++i) {
    for (Index j = 0; j < terms; ++j) {
      moments[j].add(term_value(i, model.terms[j]), weights_[i]);
    }
  }

  if (intercept_) {
    columns_.push_back({0, {}, {.root_mean_square = 1}});
    penalty_.push_back(0);
  }
  for (Index j = 0; j < terms; ++j) {
    const Moments& term = moments[j];
    const Scale scale{.centre = intercept_ ? term.mean() : 0,
                      .unit = intercept_ ? term.deviation() : term.root_mean_square(),
                      .root_mean_square = term.root_mean_square()};
    if (scale.unit > 0) {
      columns_.push_back({1 + j, model.terms[j], scale});
      penalty_.push_back((standardize && term.varies() ? term.deviation() : 1) / scale.unit);
    }
  }
}

double Problem::term_value(Index row, const Term& term) const {
  double product = 1;
  for (const Index feature : term) {
    product *= x_(rows_[row], feature);
  }
  return product;
}

void Problem::read_row(Index row, std::span<double> columns) const {
  for (size_t j = 0; j < columns_.size(); ++j) {
    const Column& column = columns_[j];
    columns[j] = (term_value(row, column.term) - column.scale.centre) / column.scale.unit;
  }
}

double Problem::null_loss() const {
  if (family_ == Family::gaussian) {
    return 0.5;
  }
  const double share = std::inner_product(weights_.begin(), weights_.end(), targets_.begin(), 0.0);
  if (!intercept_ || lacks_a_class_ || share >= 1) {
    return std::numbers::ln2;
  }
  return -share * std::log(share) - (1 - share) * std::log1p(-share);
}

Vector Problem::to_standard_units(std::span<const double> coefficients) const {
  Vector u;
  long double at_centre = static_cast<long double>(coefficients[0]) - target_scale_.centre;
  for (const Column& column : columns_) {
    const double coefficient = coefficients[column.position];
    u.push_back(coefficient * column.scale.unit / target_scale_.unit);
    at_centre += static_cast<long double>(coefficient) * column.scale.centre;
  }
  if (intercept_) {
    u[0] = static_cast<double>(at_centre / target_scale_.unit);
  }
  return u;
}

Vector Problem::to_data_units(const Vector& u) const {
  Vector coefficients(coefficients_);
  long double shift = target_scale_.centre;
  for (size_t j = 0; j < columns_.size(); ++j) {
    const Column& column = columns_[j];
    coefficients[column.position] = u[j] * target_scale_.unit / column.scale.unit;
    shift -= static_cast<long double>(coefficients[column.position]) * column.scale.centre;
  }
  coefficients[0] = static_cast<double>(coefficients[0] + shift);
  return coefficients;
}

bool Problem::is_zero_outside_columns(std::span<const double> coefficients) const {
  Vector rest(coefficients.begin(), coefficients.end());
  for (const Column& column : columns_) {
    rest[column.position] = 0;
  }
  return std::ranges::all_of(rest, [](double value) { return value == 0; });
}

double Problem::summand_size(const Vector& u) const {
  double size = 1 + target_scale_.root_mean_square / target_scale_.unit;
  for (size_t j = 0; j < columns_.size(); ++j) {
    size += std::abs(u[j]) * columns_[j].scale.root_mean_square / columns_[j].scale.unit;
  }
  return size;
}

double Problem::cancellation() const {
  double largest = 1;
  for (const Column& column : columns_) {
    largest = std::max(largest, column.scale.root_mean_square / column.scale.unit);
  }
  return largest;
}

}  // namespace glmsweep::reference
