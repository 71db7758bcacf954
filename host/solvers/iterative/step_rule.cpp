#include "host/solvers/iterative/step_rule.hpp"

namespace glmsweep::detail {
namespace {

/// A model of up to `max_whole` coefficients gets its whole Hessian, with the classes coupled.
Index hessian_order(const Objective& objective, Index max_whole) {
  const Tuning& tuning = objective.problem().backend.tuning();
  const Index of_block = step_method(objective).gains_by_hessian(objective) ? objective.width() : 0;
  for (const Index order :
       {objective.size() <= max_whole ? objective.size() : of_block, of_block}) {
    // Forming and factorising one takes a few matrices, and up to two more in each worker.
    const Index doubles = (4 + 2 * tuning.workers) * order * order;
    if (doubles * Index{sizeof(double)} <= tuning.memory_bytes / 4) return order;
  }
  return 0;
}

}  // namespace

Index shared_hessian_order(const Objective& objective) { return hessian_order(objective, 256); }
Index own_hessian_order(const Objective& objective) { return hessian_order(objective, 1024); }

StepRule::StepRule(const Objective& objective, Mats hessians, std::vector<FactorRecipe> recipes)
    : objective_(objective),
      backend_(objective.problem().backend),
      recipes_(std::move(recipes)),
      matrices_(backend_, hessians.first.rows, hessians.first.rows, std::ssize(recipes_)),
      hessians_(hessians),
      recipes_on_device_(backend_, std::ssize(recipes_)) {}

bool StepRule::take_change() {
  if (std::exchange(is_current_, true)) return false;
  const double damping = objective_.precision() == Precision::float64 ? 1e-12 : 1e-5;
  for (FactorRecipe& recipe : recipes_) recipe.damping = damping;
  return true;
}

void StepRule::build_matrices() {
  const Index order = hessians_.first.rows;
  recipes_on_device_.upload(recipes_);
  backend_.launch(
      BuildFactors{hessians_, objective_.scalings(), recipes_on_device_.data(), matrices_.all()},
      std::ssize(recipes_) * order, order);
}

}  // namespace glmsweep::detail
