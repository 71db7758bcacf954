// The preconditioner of kernels/ops/iterative/low_rank.hpp. The factors are the Nystrom
// approximation of the terms' correlations C, after one step of subspace iteration: with Q an
// orthonormal basis of C times some random vectors, U = C Q (Q' C Q)^(-1/2). All models and classes
// share them.
#pragma once

#include "host/solvers/iterative/newton_cg.hpp"

namespace glmsweep::detail {

class LowRank final : public CgPreconditioner {
 public:
  explicit LowRank(const Objective& objective)
      : objective_(objective), backend_(objective.problem().backend) {}

  void prepare(HessianProducts& products, Mat points, const SlotList& list) override;
  const double* unexplained() const override { return unexplained_.data(); }
  FactorCores open_cores() override;
  void apply(const CgResiduals& residuals, const SlotList& list) override;

 private:
  /// They are 0 if rounding has spoilt them.
  Matrices find_factors(HessianProducts& products, Index rank) const;

  const Objective& objective_;
  Backend& backend_;
  MatricesOf<float> factors_;
  MatricesOf<float> pairs_;
  /// It is made at the first open_cores().
  MatricesOf<float> by_term_;
  bool has_open_cores_ = false;
  Buffer<double> unexplained_;
  /// A column for each output of each slot.
  MatricesOf<float> cores_;
  MatricesOf<float> projections_;
};

}  // namespace glmsweep::detail
