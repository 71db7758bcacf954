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

Index shared_hessian_order(const Objective& objective) {
  // A lambda's factorisation takes order^3 / 3 flops, and saves each split about 20 passes.
  constexpr Index kAlwaysPays = 512;
  const Problem& problem = objective.problem();
  const Index order = hessian_order(objective, 256);
  return order <= kAlwaysPays ||
                 order * order <= 240 * problem.rows() * problem.splits() * objective.outputs()
             ? order
             : 0;
}
Index own_hessian_order(const Objective& objective) { return hessian_order(objective, 1024); }

StepRule::StepRule(const Objective& of, Mats hessians, std::vector<FactorRecipe> blends)
    : objective(of),
      backend(of.problem().backend),
      recipes(std::move(blends)),
      matrices(backend, hessians.first.rows, hessians.first.rows, std::ssize(recipes)),
      hessians_(hessians),
      recipes_on_device_(backend, std::ssize(recipes)) {}

bool StepRule::take_change() {
  if (std::exchange(is_current_, true)) return false;
  const double damping = objective.precision() == Precision::float64 ? 1e-12 : 1e-5;
  for (FactorRecipe& recipe : recipes) recipe.damping = damping;
  return true;
}

void StepRule::build_matrices() {
  const Index order = hessians_.first.rows;
  recipes_on_device_.upload(recipes);
  backend.launch(
      BuildFactors{hessians_, objective.scalings(), recipes_on_device_.data(), matrices.all()},
      std::ssize(recipes) * order, order);
}

}  // namespace glmsweep::detail
