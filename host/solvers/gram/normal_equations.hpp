// Ridge systems (A + lambda diag(ridge)) b = c, by an eigendecomposition or by Cholesky. Both ways
// estimate each system's condition number, and return them in the order of the systems.
#pragma once

#include <span>
#include <vector>

#include "kernels/buffer.hpp"

namespace glmsweep::detail {

/// Normal equations lose about log10(condition) of 16 digits. Beyond this the rows are used
/// instead.
inline constexpr double kMaxLostFactor = 1e6;
/// QR of the rows is repeated for each target, so with many targets the limit is this one.
inline constexpr double kMaxLostByTargets = 1e10;

/// One eigendecomposition a split, which serves every lambda and target.
class RidgeSpectra {
 public:
  /// Every ridge weight of the batch is above 0, or kLeftOut.
  RidgeSpectra(Backend& backend, const GaussianBatch& batch);

  Index bytes() const { return vectors_.size() * Index{sizeof(double)}; }
  /// W and d for each split, with W' A W = diag(d) and W' diag(ridge) W = I.
  Mats vectors() const { return vectors_.all(); }
  const double* values() const { return values_.data(); }
  std::span<const double> values_on_host() const { return values_on_host_; }
  std::vector<double> conditions(std::span<const double> lambdas) const;

  /// W' c for each split and target.
  Matrices project(Mats rhs) const;
  /// The models of those projections, in the order of GaussianBatch. `lambdas` is on the device.
  void solve(Mats projections, const double* lambdas, Mats coefficients) const;
  /// Some of the last split's models, given its projections; see FormModels.
  std::vector<double> solve_last(std::span<const double> projections,
                                 std::span<const double> lambdas,
                                 std::span<const Index> picks) const;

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
