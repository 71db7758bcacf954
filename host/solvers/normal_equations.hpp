// Two ways to solve a batch of ridge systems. Both set the batch's coefficients and return each
// system's estimated condition number, in the order of the systems.
#pragma once

#include <span>
#include <vector>

#include "kernels/buffer.hpp"

namespace glmsweep::detail {

/// Normal equations lose about log10(condition) of 16 digits. Beyond this the rows are used
/// instead.
inline constexpr double kMostLostFactor = 1e6;

/// One eigendecomposition a split, which serves every lambda and target.
class RidgeSpectra {
 public:
  /// Every ridge weight of the batch is above 0, or kLeftOut.
  RidgeSpectra(Backend& backend, const GaussianBatch& batch);

  Index bytes() const { return vectors_.size() * Index{sizeof(double)}; }
  /// For a batch with the same moments and weights. `lambdas` is the host's copy of its own.
  std::vector<double> solve(const GaussianBatch& batch, std::span<const double> lambdas) const;

 private:
  Backend& backend_;
  Matrices vectors_;
  Buffer<double> values_;
  std::vector<double> values_on_host_;
};

/// One factorisation a system. Unlike the other way, its accuracy does not depend on the terms'
/// penalty weights being alike.
std::vector<double> solve_by_cholesky(Backend& backend, const GaussianBatch& batch);

}  // namespace glmsweep::detail
