// One target's loss as a function of the linear predictors Z, which have a row for each of this
// rank's fitted rows. Its arithmetic takes a few operations a row, so it runs on the host. The
// weights are the solvers' own, of which the largest is 1.
#pragma once

#include <memory>
#include <optional>

#include "host/inference/term_basis.hpp"

namespace glmsweep::detail::inference {

class Likelihood {
 public:
  virtual ~Likelihood() = default;

  /// The columns of Z. Softmax has one for each class but the first, whose predictor is 0.
  virtual Index outputs() const { return 1; }
  /// Returns the summed loss of all ranks at Z, which lacks the offsets. The other calls then refer
  /// to that point.
  virtual double move_to(const HostMatrix& z) = 0;
  /// The derivatives of that sum in Z.
  const HostMatrix& residuals() const { return residuals_; }

  /// The Hessian of the summed loss in the basis, with a block for each pair of outputs. Only its
  /// lower triangle need be set.
  virtual HostMatrix observed_information(const TermBasis& basis) const = 0;
  /// Its expectation over y. Unset if that is the same, as it is under a canonical link.
  virtual std::optional<HostMatrix> expected_information(const TermBasis& /*basis*/) const {
    return {};
  }

  /// Let one output's predictors change along `direction`. This adds each row's share of the loss's
  /// derivative along it to `scores`.
  virtual void add_scores(Index output, std::span<const double> direction,
                          std::span<double> scores) const;

  /// Pearson's chi-square, for a family that has a dispersion.
  virtual double chi_square() const { return 0; }
  /// When each row's weight over the dispersion is `precision` times its Target::score_weight().
  virtual double log_likelihood(double precision) const = 0;

 protected:
  /// For move_to() to fill.
  HostMatrix& new_residuals(Index rows) { return residuals_ = HostMatrix(rows, outputs()); }

 private:
  HostMatrix residuals_;
};

/// For the column of y that the problem's matrix has, less `centre`.
std::unique_ptr<Likelihood> make_likelihood(const Problem& problem, double centre);

/// The same for survival. The rank must have all rows.
std::unique_ptr<Likelihood> make_partial_likelihood(const Problem& problem);

}  // namespace glmsweep::detail::inference
