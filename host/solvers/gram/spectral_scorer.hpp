// Scores a ridge path for many targets at a cost that hardly depends on its length; see
// kernels/ops/gram/spectral_scores.hpp.
#pragma once

#include <memory>

#include "host/solvers/gram/normal_equations.hpp"

namespace glmsweep::detail {

class SpectralScorer {
 public:
  /// `batch` is the one that `spectra` came from, and `ridge` owns its weights. `test_moments` are
  /// those of the leading splits that hold rows out.
  SpectralScorer(Backend& backend, std::shared_ptr<const RidgeSpectra> spectra,
                 const GaussianBatch& batch, Matrices ridge, Mats test_moments,
                 std::span<const double> lambdas);

  Index bytes() const { return couplings_.size() * Index{sizeof(double)}; }
  /// In the order of GaussianBatch, given the right-hand sides and their projections.
  std::vector<GaussianMeasure> score(Mats rhs, Mats projections, Mats test_rhs,
                                     const TargetScalars* scalars) const;

 private:
  /// [Far; Near] z
  Matrices couple(Mats projections) const;

  Backend& backend_;
  std::shared_ptr<const RidgeSpectra> spectra_;
  Matrices ridge_;
  Buffer<double> lambdas_;
  Matrices couplings_;
  Buffer<double> lengths_;
  Index bandwidth_;
};

}  // namespace glmsweep::detail
