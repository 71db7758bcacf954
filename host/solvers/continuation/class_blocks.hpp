// The preconditioner of kernels/ops/iterative/class_blocks.hpp, for ridge softmax. Each split has
// its own blocks, since the rows that are hard to classify differ between splits. They last from
// one lambda to the next, and are renewed once the inner steps since have cost a few times as much.
#pragma once

#include "host/solvers/iterative/newton_cg.hpp"

namespace glmsweep::detail {

class ClassBlocks final : public CgPreconditioner {
 public:
  /// For `count` splits from `first`. The objective must outlive this.
  ClassBlocks(Objective& objective, Index first, Index count);

  /// The doubles that a split takes, with the curvature from which its blocks are made.
  static Index footprint(const Problem& problem, Index terms);

  bool is_due(const SlotList& list) const override;
  void prepare(HessianProducts& products, Mat points, const SlotList& list) override;
  void apply(const CgResiduals& residuals, const SlotList& list) override;

 private:
  /// `probabilities` has the columns of the classes whose `inverses` these are.
  void renew(const Job& job, Mat32 probabilities, Mat mean_hessian, Mats32 inverses);
  void sum_picked_rows(const PickedRows& picked, Mats32 grams);
  void invert(const Job& job, Mats hessians, Mats32 inverses);

  Objective& objective_;
  Backend& backend_;
  Index first_;
  /// The rows that are picked for each class.
  Index picks_;
  Index steps_a_renewal_;
  /// For each split, the inner steps since its renewal.
  std::vector<Index> steps_;
  MatricesOf<float> inverses_;
};

}  // namespace glmsweep::detail
