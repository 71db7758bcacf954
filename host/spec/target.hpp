// The target and the row weights, checked and in the form that the solvers use.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "glmsweep/dataset.hpp"
#include "glmsweep/options.hpp"
#include "host/families/family_spec.hpp"

namespace glmsweep::detail {

/// All that is known of some rows beside x, on the host. The offset includes any exposure.
struct Outcomes {
  MatrixView y;
  MatrixView weights = {};
  MatrixView offset = {};
  MatrixView strata = {};

  static Outcomes of(const Dataset& rows) {
    return {rows.y(), rows.weights(), rows.extras().offset, rows.extras().strata};
  }
};

class Target {
 public:
  /// Infers the family if none is given. Rows of weight 0 take no part in that.
  Target(const Outcomes& rows, const Options& options, std::vector<std::string>& warnings);
  /// Takes y as it is: classes are not numbered, and its range is not checked.
  explicit Target(const Outcomes& rows, FamilySpec family = {});
  /// For rows that models with these classes are to be scored on. They need not have every class.
  Target(const Outcomes& rows, FamilySpec family, std::vector<double> classes);

  /// The same family, classes and scale of weights for one rank's rows, which start at `first_row`.
  /// It must not outlive this.
  Target share(const Dataset& rows, Index first_row) const;
  /// Row i takes the y, weight and offset of row sources[i].
  Target shuffled(std::vector<Index> sources) const;
  /// Row i counts counts[i] times. The classes stay, but balanced class weights are made anew.
  Target resampled(std::vector<double> counts) const;
  /// The targets of the first shuffle, then those of the second, and so on. The members that take
  /// no target are those of the first. It must not outlive them.
  static Target side_by_side(std::span<const Target> shuffles, bool stay_in_folds);
  /// Whether each fold has the same outcomes in all of the shuffles.
  bool shuffles_within_folds() const { return shuffles_within_folds_; }
  bool has_shuffles() const { return !shuffles_.empty(); }
  bool shuffles_one_target() const { return has_shuffles() && own_targets() == 1; }
  /// The shuffle that a target belongs to, or else this, and the target's number there.
  std::pair<const Target*, Index> locate(Index target) const {
    if (shuffles_.empty()) return {this, target};
    return {&shuffles_[target / own_targets()], target % own_targets()};
  }

  const Target& of_all_ranks() const { return whole_ != nullptr ? *whole_ : *this; }
  Index first_row() const { return first_row_; }

  /// Throws InputError, with the row, if the family does not allow a value of y.
  void check_range() const;

  Family family() const { return family_; }
  FamilySpec spec() const { return spec_; }
  const FamilyTraits& traits() const { return traits_of(spec_.family); }
  /// Sorted. It is empty if y holds no labels.
  const std::vector<double>& classes() const { return classes_; }
  Index rows() const { return given_.y.rows(); }
  Index targets() const { return own_targets() * std::max<Index>(std::ssize(shuffles_), 1); }
  /// The coefficient vectors of one model: the classes for multinomial, else 1.
  Index outputs() const { return traits().is_softmax ? std::ssize(classes_) : 1; }
  /// Whether the weights that are not 0 differ.
  bool is_weighted() const { return is_weighted_; }
  bool has_unused_rows() const { return has_unused_rows_; }

  bool has_class_weights() const { return !class_factors_.empty(); }
  /// It is the same on a rank that has no rows.
  bool has_offsets() const { return of_all_ranks().given_.offset.rows() > 0; }
  /// Least squares has none to add, because value() subtracts them from y.
  bool adds_offsets() const { return has_offsets() && !traits().is_least_squares; }
  /// Over the rows of all ranks.
  double mean_offset() const { return mean_offset_; }
  /// Whether the terms have nothing to fit on training rows that all have this value().
  bool leaves_nothing_to_fit(double constant) const {
    return traits().has_classes() || constant == 0 || !(adds_offsets() || traits().is_survival);
  }

  /// What folds are stratified by: the row's class number or its event, and else 0.
  Index kind(Index row) const {
    if (traits().is_survival) return given_.y(source(row), 1) > 0 ? 1 : 0;
    return std::ranges::lower_bound(classes_, given_.y(source(row))) - classes_.begin();
  }
  Index kinds() const {
    return traits().is_survival ? 2 : std::max<Index>(std::ssize(classes_), 1);
  }
  /// The amount, or the kind. Predictions are scored against it.
  double observed(Index row, Index target) const {
    const auto [own, column] = locate(target);
    return kinds() == 1 ? given_.y(own->source(row), column) : static_cast<double>(own->kind(row));
  }
  /// Whether a row has the same y, in every column, as a row of this or another shuffle.
  bool has_same_y(Index row, const Target& other, Index other_row) const {
    for (Index j = 0; j < given_.y.columns(); ++j) {
      if (given_.y(source(row), j) != given_.y(other.source(other_row), j)) return false;
    }
    return true;
  }
  /// What the solvers fit.
  double value(Index row, Index target) const {
    const bool subtracts = has_offsets() && !adds_offsets();
    return observed(row, target) - (subtracts ? locate(target).first->offset(row) : 0);
  }
  double offset(Index row) const { return given_.offset(source(row)); }
  /// These two are for survival.
  double time(Index row) const { return given_.y(source(row), 0); }
  double stratum(Index row) const { return given_.strata.rows() > 0 ? given_.strata(row) : 0; }
  /// The largest of the weights as they were given.
  double heaviest_weight() const { return heaviest_ > 0 ? heaviest_ : 1; }
  /// In scores and in training. Neither is above 1.
  double score_weight(Index row) const {
    const double given = given_.weights.rows() == 0 ? 1 : given_.weights(source(row)) / heaviest_;
    return counts_ ? given * (*counts_)[row] : given;
  }
  double weight(Index row) const {
    const double given = score_weight(row);
    return has_class_weights() && given > 0 ? given * class_factors_[kind(row)] : given;
  }

 private:
  Index own_targets() const { return traits().is_survival ? 1 : given_.y.columns(); }
  Index source(Index row) const { return sources_ ? (*sources_)[row] : row; }
  void infer_family(std::vector<std::string>& warnings);
  void find_classes();
  void check_weights();
  void check_columns() const;
  void classify_weights();
  void weigh_classes(const ClassWeights& given);
  std::vector<double> first_distinct_values(size_t most, Index column = 0) const;
  bool looks_like_counts() const;

  Outcomes given_;
  double mean_offset_ = 0;
  double heaviest_ = 0;
  bool is_weighted_ = false;
  bool has_unused_rows_ = false;
  const Target* whole_ = nullptr;
  Index first_row_ = 0;
  Family family_ = kFamilyOfAmounts;
  FamilySpec spec_;
  std::vector<double> classes_;
  std::vector<double> class_factors_;
  bool is_balanced_ = false;
  /// Of a shuffle, and of a resample. The largest count is scaled to 1.
  std::shared_ptr<const std::vector<Index>> sources_;
  std::shared_ptr<const std::vector<double>> counts_;
  std::span<const Target> shuffles_;
  bool shuffles_within_folds_ = false;
};

}  // namespace glmsweep::detail
