// Coordinates in which a model's terms are uncorrelated and have unit spread.
//
// With X from standard_rows.hpp, the basis is a matrix B such that the columns of U = X B are
// orthonormal under the rows' weights. It spans only the directions that change the loss, so its
// size is the model's rank. A Hessian U' C U is then well conditioned however collinear the terms
// are, and its rounding error grows with the condition number of X, not with the square of that.
#pragma once

#include <functional>

#include "host/inference/standard_rows.hpp"
#include "host/solvers/core/singular_system.hpp"

namespace glmsweep::detail::inference {

class TermBasis {
 public:
  /// The design must outlive this.
  explicit TermBasis(const Design& design);

  const StandardRows& x() const { return x_; }
  Index size() const { return basis_.cols; }
  /// The condition number of X on the directions that are kept.
  double condition() const { return condition_; }

  /// B S: the standardised coefficients that have the coordinates S.
  HostMatrix expand(const HostMatrix& s) const;
  /// B' G: the gradients G, in these coordinates.
  HostMatrix reduce(const HostMatrix& g) const;

  /// U' C U, where apply(v) replaces a vector over this rank's rows by C v.
  HostMatrix quadratic_form(const std::function<void(std::span<double>)>& apply) const;
  /// The same for a diagonal C that is not negative.
  HostMatrix gram(std::span<const double> diagonal) const;

  /// Removes the directions along which this Hessian of the summed loss is 0, to within rounding.
  void drop_flat_directions(const HostMatrix& hessian);
  /// Whether the data determine `combination` . (standardised coefficients). They do not if that
  /// changes along a direction that the basis leaves out.
  bool determines(std::span<const double> combination) const;

 private:
  /// Unset if the terms are too collinear for their second moments to be accurate.
  std::optional<Spectrum> spectrum_from_moments() const;
  Spectrum spectrum_from_rows() const;
  Backend& backend() const { return x_.problem().backend; }

  StandardRows x_;
  HostMatrix basis_;
  /// Vectors of standardised coefficients, each of norm 1, that do not change the loss.
  std::vector<std::vector<double>> flat_;
  double condition_ = 1;
};

}  // namespace glmsweep::detail::inference
