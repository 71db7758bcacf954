// Preconditioned L-BFGS, for a smooth objective. The direction is -H g, where H is M^-1 with the
// BFGS corrections of the last steps. M^-1 is applied through its Cholesky factor.
#include "host/solvers/iterative/step_rule.hpp"

namespace glmsweep::detail {
namespace {

class SmoothSteps final : public StepRule {
 public:
  using StepRule::StepRule;

  void propose(const Iterates& iterates, const History& history, Index active) override {
    const Index order = matrices.view().rows;
    const Index sharing = has_hessians() ? objective.size() / order : 0;
    if (has_hessians()) {
      if (take_change()) factorise(objective, hessians, recipes, matrices.all());
      const Mat blocks{history.work.data, order, history.work.cols * sharing, order};
      const Mats groups = column_groups(blocks, blocks.cols / std::ssize(recipes));
      const BalanceClasses balance{iterates, history.work};
      if (sharing > 1) backend.launch(balance, active, order);
      backend.solve_triangular(Op::plain, matrices.all(), groups);
      backend.solve_triangular(Op::transposed, matrices.all(), groups);
      if (sharing > 1) backend.launch(balance, active, order);
    }
    // A Hessian that classes share overrates the curvature of those that are easily told apart.
    const double caution = sharing == 1 ? 1 : kShortSightedCaution;
    backend.launch(ProposeStep{iterates, history, !has_hessians(), caution}, active,
                   objective.size());
  }
};

}  // namespace

const StepMethod kSmoothSteps{
    .name = "quasi-newton",
    .name_without_hessians = "lbfgs",
    .gains_by_hessian =
        [](const Objective& objective) {
          return ridge_gains_by_hessian(objective.depth(), objective.terms());
        },
    .couples_classes = false,
    .footprint = [](Index order) { return order * order; },
    .max_shared_passes = [](Index, Index) { return std::numeric_limits<Index>::max(); },
    .make = StepRule::make<SmoothSteps>,
    .make_without_hessians =
        [](Objective& objective, std::span<const Job>) {
          return StepRule::make<SmoothSteps>(objective, {}, {});
        }};

}  // namespace glmsweep::detail
