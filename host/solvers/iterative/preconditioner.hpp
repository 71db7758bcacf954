// Hessians plus ridge penalties, each shared by a group of consecutive slots. A smooth objective
// solves with their Cholesky factors, and one with L1 minimises their quadratics plus that penalty.
#pragma once

#include "host/solvers/core/basis_memory.hpp"
#include "host/solvers/iterative/objective.hpp"

namespace glmsweep::detail {

/// The order of the Hessians that are worth their arithmetic, or 0 if none are. It is the size of a
/// model, or for a multinomial that is not small the width of one class, which all classes share.
/// The first is for Hessians that many models share, and the second for a model's own.
Index shared_hessian_order(const Objective& objective);
Index own_hessian_order(const Objective& objective);

class Preconditioner {
 public:
  /// The recipes refer to `hessians`, which must outlive this.
  Preconditioner(const Objective& objective, Mats hessians, std::vector<FactorRecipe> recipes);

  /// The doubles that it holds for each recipe.
  static Index footprint(const Objective& objective, Index order);

  /// Follows a change of the Hessians.
  void invalidate() { is_current_ = false; }

  /// Sets the next trials of the `active` slots, after JudgeStep.
  void propose(const Iterates& iterates, const History& history, Index active);

 private:
  void build();
  void factorise();

  const Objective& objective_;
  Backend& backend_;
  Mats hessians_;
  std::vector<FactorRecipe> recipes_;
  Buffer<FactorRecipe> recipes_on_device_;
  Buffer<int> failed_;
  Matrices matrices_;
  BasisMemory bases_;
  bool is_current_ = false;
};

}  // namespace glmsweep::detail
