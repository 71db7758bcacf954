// Cholesky factors of Hessians plus penalties, each shared by a group of consecutive slots.
#pragma once

#include "host/solvers/objective.hpp"

namespace glmsweep::detail {

class Preconditioner {
 public:
  /// The recipes refer to `hessians`, which must outlive this.
  Preconditioner(const Objective& objective, Mats hessians, std::vector<FactorRecipe> recipes);

  /// Follows a change of the Hessians.
  void invalidate() { is_current_ = false; }

  /// Solves in place for every column of `gradients`. Factorises first if need be.
  void solve(Mat gradients);

 private:
  void factorise();

  const Objective& objective_;
  Mats hessians_;
  std::vector<FactorRecipe> recipes_;
  Buffer<FactorRecipe> recipes_on_device_;
  Buffer<int> failed_;
  Matrices factors_;
  bool is_current_ = false;
};

}  // namespace glmsweep::detail
