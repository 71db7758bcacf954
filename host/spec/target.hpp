// The target and the row weights, checked and in the form that the solvers use.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "glmsweep/dataset.hpp"
#include "glmsweep/options.hpp"
#include "host/families/traits.hpp"

namespace glmsweep::detail {

class Target {
 public:
  /// Infers the family if none is given. Rows of weight 0 take no part in that.
  /// The views are on the host.
  Target(const MatrixView& y, const MatrixView& weights, std::optional<Family> family,
         std::vector<std::string>& warnings);

  /// Takes y as amounts, whatever values it has.
  Target(const MatrixView& y, const MatrixView& weights);
  /// The same family, classes and scale of weights for one rank's rows, which start at `first_row`.
  /// It must not outlive this.
  Target share(const Dataset& rows, Index first_row) const;
  const Target& of_all_ranks() const { return whole_ != nullptr ? *whole_ : *this; }
  Index first_row() const { return first_row_; }

  Family family() const { return family_; }
  const FamilyTraits& traits() const { return traits_of(family_); }
  /// Sorted. It is empty if the target holds amounts.
  const std::vector<double>& classes() const { return classes_; }
  Index rows() const { return y_.rows(); }
  Index targets() const { return y_.columns(); }
  /// The coefficient vectors of one model: the classes for multinomial, else 1.
  Index outputs() const { return traits().is_softmax ? std::ssize(classes_) : 1; }
  /// Whether the weights that are not 0 differ.
  bool is_weighted() const { return is_weighted_; }
  bool has_unused_rows() const { return has_unused_rows_; }

  /// The row's class number, or 0 if there are no classes.
  Index stratum(Index row) const {
    return std::ranges::lower_bound(classes_, y_(row)) - classes_.begin();
  }
  /// The amount, or the class number.
  double value(Index row, Index target) const {
    return classes_.empty() ? y_(row, target) : static_cast<double>(stratum(row));
  }
  /// Relative to the largest.
  double weight(Index row) const { return weights_.rows() == 0 ? 1 : weights_(row) / heaviest_; }

 private:
  void infer_family(std::vector<std::string>& warnings);
  void find_classes();
  void check_weights();
  std::vector<double> first_distinct_values(size_t most) const;

  MatrixView y_;
  MatrixView weights_;
  double heaviest_ = 0;
  bool is_weighted_ = false;
  bool has_unused_rows_ = false;
  const Target* whole_ = nullptr;
  Index first_row_ = 0;
  Family family_ = kFamilyOfAmounts;
  std::vector<double> classes_;
};

}  // namespace glmsweep::detail
