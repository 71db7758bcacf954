// What the intercept and a path's unpenalised terms can fit, as columns that are orthonormal on one
// split's weighted training rows. They are few, so this is on the host.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

class UnpenalisedSpan {
 public:
  /// Collinear terms share a column, in the way of least norm.
  UnpenalisedSpan(const Design& design, const GridPath& path, Index split);

  Index rank() const { return std::ssize(columns_); }
  /// With a value for every row.
  std::span<const double> column(Index k) const { return std::span(columns_[k]).first(rows()); }
  /// The root of a row's share of the training weight, or 0 if it does not train.
  double root(Index row) const { return roots_[row]; }

  /// A bound on the part of a certificate that nearly collinear terms can hide. It comes from the
  /// rounding of their large coefficients, and from those that were taken as exactly collinear.
  double hidden() const { return hidden_; }

  /// Subtracts from `values`, which start with one for every row, their least-squares fit. Returns
  /// its coefficients.
  std::vector<double> remove_from(std::span<double> values) const;
  /// Adds `weight` times column k to a model's standardised coefficients.
  void add_to_model(Index k, double weight, double* standardised) const;

 private:
  Index rows() const { return std::ssize(roots_); }
  double dot(std::span<const double> a, std::span<const double> b) const;
  void append(std::vector<double> column);
  void remove_null(std::vector<double> null);

  double hidden_ = 0;
  std::vector<double> roots_;
  std::vector<Index> terms_;
  /// Each column's values, and then its coefficient on each of terms_.
  std::vector<std::vector<double>> columns_;
};

}  // namespace glmsweep::detail
