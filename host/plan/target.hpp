// The target and the row weights, checked and in the form that the solvers use.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "glmsweep/dataset.hpp"
#include "glmsweep/options.hpp"

namespace glmsweep::detail {

class Target {
 public:
  /// Infers the family if none is given. Rows of weight 0 take no part in that.
  Target(const Dataset& data, std::optional<Family> family, std::vector<std::string>& warnings);

  Family family() const { return family_; }
  /// Sorted; empty for gaussian.
  const std::vector<double>& classes() const { return classes_; }
  Index rows() const { return y_.rows(); }
  /// Whether the weights that are not 0 differ.
  bool is_weighted() const { return is_weighted_; }

  /// The row's class number, or 0 for gaussian.
  int stratum(Index row) const { return !classes_.empty() && y_(row) == classes_[1] ? 1 : 0; }
  double value(Index row) const { return classes_.empty() ? y_(row) : stratum(row); }
  /// Relative to the largest.
  double weight(Index row) const { return weights_.rows() == 0 ? 1 : weights_(row) / heaviest_; }

 private:
  void check_weights(const MatrixView& x);
  std::vector<double> first_distinct_values(size_t most) const;

  MatrixView y_;
  MatrixView weights_;
  double heaviest_ = 0;
  bool is_weighted_ = false;
  Family family_ = Family::gaussian;
  std::vector<double> classes_;
};

}  // namespace glmsweep::detail
