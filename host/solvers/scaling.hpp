// Each split's standardisation, from its own training rows alone.
#pragma once

#include "host/solvers/moments.hpp"

namespace glmsweep::detail {

/// Vectors are indexed like a tile, and are in the data's units.
struct Scaling {
  double train_weight = 0;
  double test_weight = 0;
  /// The centre is base + offset: the mean, or 0 without an intercept.
  std::vector<double> base;
  std::vector<double> offset;
  /// The root mean square about the centre. A term with none is left out of the model.
  std::vector<double> unit;
  /// (s_j / unit_j)^2: the penalty's weight on the coefficient of a term of unit spread.
  std::vector<double> penalty;

  Index target() const { return std::ssize(unit) - 1; }
  double centre(Index j) const { return base[j] + offset[j]; }
  /// Whether the model with no terms fits the training rows exactly.
  bool is_target_constant() const { return unit[target()] == 0; }
  double target_unit() const { return is_target_constant() ? 1 : unit[target()]; }
  Index count_free(Index terms) const;

  /// From coefficients of the standardised terms for the standardised target to `beta`, which is
  /// in the data's units with the intercept first.
  void unstandardise(const double* standardised, std::span<double> beta) const;
};

std::vector<Scaling> scale_splits(const Problem& problem, const Moments& moments);

/// The device's copy of the scalings, with which it merges the segments' moments.
class SplitMoments {
 public:
  SplitMoments(const Problem& problem, const Moments& moments, std::span<const Scaling> scalings);

  /// out[k] = the standardised second moments of split first + k.
  void merge(Index first, bool held_out, Mats out) const;
  FrameChange change() const;
  /// A column for each split.
  Mat penalty() const { return penalty_.view(); }

 private:
  Backend& backend_;
  Mats grams_;
  Buffer<Split> splits_;
  Buffer<double> scale_;
  Matrices pivot_;
  Matrices base_;
  Matrices offset_;
  Matrices stretch_;
  Matrices penalty_;
};

}  // namespace glmsweep::detail
