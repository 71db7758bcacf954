#include "host/solvers/iterative/step_rule.hpp"

#include <algorithm>
#include <utility>

namespace glmsweep::detail {
namespace {

/// A model of up to `max_whole` coefficients gets its whole Hessian, with the classes coupled.
Index hessian_order(const Objective& objective, Index max_whole) {
  // No rule takes a Hessian with groups.
  if (objective.path().penalty.has_groups()) return 0;
  const Tuning& tuning = objective.problem().backend.tuning();
  const StepMethod& method = step_method(objective);
  const Index of_block = !method.gains_by_hessian(objective) ? 0
                         : method.couples_classes            ? objective.size()
                                                             : objective.width();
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
  const Index order = hessian_order(objective, kSmallModel);
  const Index vectors = objective.problem().splits() * objective.outputs();
  return gains_by_factorising(objective.depth(), order, vectors) ? order : 0;
}
Index own_hessian_order(const Objective& objective) { return hessian_order(objective, 1024); }

StepRule::StepRule(const Objective& of, Mats blended, std::vector<FactorRecipe> blends)
    : objective(of),
      backend(of.problem().backend),
      hessians(blended),
      recipes(std::move(blends)),
      matrices(backend, hessians.first.rows, hessians.first.rows, std::ssize(recipes)) {}

bool StepRule::take_change() {
  if (std::exchange(is_current_, true)) return false;
  const double damping = objective.precision() == Precision::float64 ? 1e-12 : 1e-5;
  for (FactorRecipe& recipe : recipes) recipe.damping = damping;
  return true;
}

void build_matrices(const Objective& objective, Mats hessians,
                    std::span<const FactorRecipe> recipes, Mats out) {
  Backend& backend = objective.problem().backend;
  const Buffer<FactorRecipe> on_device(backend, recipes);
  backend.launch(BuildFactors{hessians, objective.scalings(), on_device.data(), out},
                 out.count * out.first.cols, out.first.rows);
}

void factorise(const Objective& objective, Mats hessians, std::span<FactorRecipe> recipes,
               Mats out) {
  constexpr double kDampingGrowth = 1e3;
  constexpr int kMaxTries = 12;
  Backend& backend = objective.problem().backend;
  const Buffer<int> on_device(backend, out.count);
  for (int tries = 0; tries < kMaxTries; ++tries) {
    build_matrices(objective, hessians, recipes, out);
    backend.cholesky(out, on_device.data());
    const std::vector<int> failed = on_device.download();
    if (std::ranges::count(failed, 0) == out.count) return;
    for (Index k = 0; k < out.count; ++k) {
      if (failed[k] != 0) recipes[k].damping *= kDampingGrowth;
    }
  }
  throw DeviceError("a Hessian could not be factorised");
}

}  // namespace glmsweep::detail
