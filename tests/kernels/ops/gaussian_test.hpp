// A batch of gaussian problems that keeps the rows behind its moments, so that the kernels of
// GaussianBatch can be checked against sums over those rows.
#pragma once

#include "tests/kernels/ops/kernel_test.hpp"

namespace glmsweep::detail {

class GaussianKernelTest : public KernelTest {
 protected:
  static constexpr Index kTerms = 35;
  static constexpr Index kSplits = 2;
  static constexpr Index kPoints = 3;
  static constexpr Index kTargets = 2;
  static constexpr Index kModelsOfSplit = kPoints * kTargets;
  /// The last split leaves this term out.
  static constexpr Index kLeftOutTerm = 3;

  /// Standardised rows, and their moments A and c.
  struct Sample {
    HostMatrix x;
    HostMatrix y;
    HostMatrix moments;
    HostMatrix rhs;

    double mean_square(const HostMatrix& beta, Index target) const;
  };

  /// The weights of a batch, a column for each split.
  struct Weights {
    HostMatrix ridge;
    HostMatrix lasso;
  };

  /// What defines a model, apart from its batch.
  struct Place {
    Index split;
    Index point;
    Index target;

    Index system() const { return split * kPoints + point; }
    Index column() const { return point * kTargets + target; }
  };
  static Place place_of(Index model) {
    return {model / kModelsOfSplit, model / kTargets % kPoints, model % kTargets};
  }

  void SetUp() override;

  /// Random weights of about these sizes. One term has no L1 penalty.
  Weights weights_near(double ridge, double lasso);
  GaussianBatch put_batch(const Weights& weights, const std::vector<HostMatrix>& coefficients);
  /// Coefficients for each split, which are small, often 0, and 0 for the term that is left out.
  std::vector<HostMatrix> some_coefficients();

  double ridge_of(const Weights& weights, Place at, Index j) const;
  double lasso_of(const Weights& weights, Place at, Index j) const;
  double violation_of(const Weights& weights, Place at, const HostMatrix& beta, Index j) const;
  double kkt_of(const Weights& weights, Place at, const HostMatrix& beta) const;
  /// The share of kernels/ops/core/settling.hpp, for weights with a ridge.
  double unsettled_of(const Weights& weights, Place at, const HostMatrix& beta) const;

  std::vector<Sample> train;
  std::vector<Sample> test;
  std::vector<TargetScalars> scalars;
  const std::vector<double> lambdas{0.3, 0.1, 0.02};

 private:
  Sample draw_sample(Index rows, Index split);
};

}  // namespace glmsweep::detail
