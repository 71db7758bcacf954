#include "host/solvers/preconditioner.hpp"

#include <utility>

#include "glmsweep/errors.hpp"

namespace glmsweep::detail {

Preconditioner::Preconditioner(const Objective& objective, Mats hessians,
                               std::vector<FactorRecipe> recipes)
    : objective_(objective), hessians_(hessians), recipes_(std::move(recipes)) {
  Backend& backend = objective.problem().backend;
  const Index count = std::ssize(recipes_);
  recipes_on_device_ = Buffer<FactorRecipe>(backend, count);
  failed_ = Buffer<int>(backend, count);
  factors_ = Matrices(backend, objective.size(), objective.size(), count);
}

void Preconditioner::factorise() {
  // Collinear terms make a Hessian singular, and rounding may then make it indefinite.
  constexpr double kLeastDamping = 1e-12;
  constexpr double kDampingGrowth = 1e3;
  constexpr int kMostTries = 12;
  Backend& backend = objective_.problem().backend;
  const Index size = objective_.size();
  for (FactorRecipe& recipe : recipes_) recipe.damping = kLeastDamping;
  for (int tries = 0; !is_current_; ++tries) {
    if (tries == kMostTries) throw DeviceError("a Hessian could not be factorised");
    recipes_on_device_.upload(recipes_);
    backend.launch(
        BuildFactors{hessians_, objective_.frames(), recipes_on_device_.data(), factors_.all()},
        std::ssize(recipes_) * size, size);
    backend.cholesky(factors_.all(), failed_.data());
    const std::vector<int> failed = failed_.download();
    is_current_ = true;
    for (size_t k = 0; k < failed.size(); ++k) {
      if (failed[k] == 0) continue;
      recipes_[k].damping *= kDampingGrowth;
      is_current_ = false;
    }
  }
}

void Preconditioner::solve(Mat gradients) {
  factorise();
  Backend& backend = objective_.problem().backend;
  const Mats groups = column_groups(gradients, gradients.cols / std::ssize(recipes_));
  backend.solve_triangular(Op::plain, factors_.all(), groups);
  backend.solve_triangular(Op::transposed, factors_.all(), groups);
}

}  // namespace glmsweep::detail
