// Warnings that the grid of lambdas may miss a better model, and what to do about it.
#pragma once

#include "host/select/choice.hpp"
#include "host/solvers/solve.hpp"

namespace glmsweep::detail {

class GridAdvice {
 public:
  /// `grid` has its lambdas.
  GridAdvice(const Design& design, std::span<const GridPath> grid, Index features,
             double curvature);

  /// Whether the penalised terms have next to no part in the fit to all rows at this point, which
  /// is that of `targets` targets together.
  bool is_empty(const Point& point, Index targets) const;
  bool has_unpenalised_terms(const Point& point) const { return unpenalised_[point.path] > 0; }

  /// A feature whose powers are too alike for the grid's smallest lambda to tell them apart.
  struct Uncentred {
    Index feature;
    /// The size of its mean, in standard deviations.
    double distance;
    int degree;
  };
  const std::optional<Uncentred>& uncentred() const { return uncentred_; }

 private:
  void look_for_uncentred(const Scaling& full_fit, const GridPath& path, Index features);

  /// For each path: its unpenalised coefficients, and the ridge that leaves under 1% of the others.
  std::vector<Index> unpenalised_;
  std::vector<double> emptying_ridge_;
  std::optional<Uncentred> uncentred_;
};

}  // namespace glmsweep::detail
