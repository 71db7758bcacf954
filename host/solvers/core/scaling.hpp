// Each split's standardisation, from its own training rows alone.
#pragma once

#include "host/solvers/core/moments.hpp"

namespace glmsweep::detail {

/// One entry's standardisation; see Scaling.
struct EntryScale {
  double base;
  double offset;
  double sd;

  /// What a target is divided by.
  double divisor() const { return sd > 0 ? sd : 1; }
};

/// Vectors are indexed like a tile, and are in the data's units.
struct Scaling {
  double train_weight = 0;
  double test_weight = 0;
  /// The centre is base + offset: the mean, or 0 without an intercept.
  std::vector<double> base;
  std::vector<double> offset;
  /// The standard deviation, or without an intercept the root mean square. A term for which it is 0
  /// is left out of the model.
  std::vector<double> sd;
  /// (s_j / sd_j)^2: the penalty's weight on the coefficient of a term of unit spread.
  std::vector<double> penalty;

  Index target() const { return std::ssize(sd) - 1; }
  double centre(Index j) const { return base[j] + offset[j]; }
  /// Whether the model with no terms fits the training rows exactly.
  bool is_target_constant() const { return sd[target()] == 0; }
  double target_sd() const { return is_target_constant() ? 1 : sd[target()]; }
  EntryScale entry(Index j) const { return {base[j], offset[j], sd[j]}; }
  Index count_free(Index terms) const;

  /// The weights of a path's two penalties on the coefficient of term j at unit spread. A path of
  /// lambda 0 alone has ridge weights of 1, which define the norm that it makes least.
  double ridge_weight(const GridPath& path, Index j) const;
  double lasso_weight(const GridPath& path, Index j) const;

  /// From coefficients of the standardised terms for the standardised target to `beta`, which is
  /// in the data's units with the intercept first.
  void unstandardise(const double* standardised, EntryScale y, std::span<double> beta) const;
  void unstandardise(const double* standardised, std::span<double> beta) const {
    unstandardise(standardised, entry(target()), beta);
  }
};

/// The smallest and largest ridge weight of the terms that are not left out.
struct WeightRange {
  void add(const Scaling& scaling, const GridPath& path);
  /// Whether the terms can be divided by the weights' roots.
  bool is_finite() const { return least > 1e-100 && most < 1e100; }
  /// An eigendecomposition is accurate only relative to its largest entries.
  bool is_balanced() const { return is_finite() && most <= 1e8 * least; }

  double least = kInfinity;
  double most = 0;
};

std::vector<Scaling> scale_splits(const Problem& problem, const Moments& moments);

/// The device's copy of the scalings, with which it merges the segments' moments.
class SplitMoments {
 public:
  SplitMoments(const Problem& problem, const Moments& moments, std::span<const Scaling> scalings);

  /// out[k] = the standardised second moments of split first + k.
  void merge(Index first, bool held_out, Mats out) const {
    merge(grams_, *this, first, held_out, out);
  }
  /// The same for each segment's products of these entries with those of `columns`.
  void merge(Mats products, const SplitMoments& columns, Index first, bool held_out,
             Mats out) const;
  /// From the coordinates of the parts to those of the splits, or of the runs.
  Rescaling change() const;
  Rescaling change_to_runs() const;
  Index size() const { return scale_.size(); }

 private:
  Backend& backend_;
  Mats grams_;
  SegmentRuns parts_;
  Buffer<Split> splits_;
  Buffer<double> scale_;
  Matrices pivot_;
  Matrices base_;
  Matrices offset_;
  Matrices stretch_;
  /// Each run as the held-out segments of a split, and the offset and stretch of its coordinates.
  Buffer<Split> runs_;
  Matrices zeros_and_ones_;
};

}  // namespace glmsweep::detail
