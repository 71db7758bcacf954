// Proximal quasi-Newton steps, for an L1 penalty: the step d minimises
// g . d + d' B d / 2 + penalty(b + d), where B is M with BFGS corrections.
#include "host/solvers/core/basis_memory.hpp"
#include "host/solvers/iterative/newton_cg.hpp"

namespace glmsweep::detail {
namespace {

class L1Steps final : public StepRule {
 public:
  using StepRule::StepRule;

  void propose(const Iterates& iterates, const History& history, Index /*active*/) override {
    if (take_change()) {
      bases_.clear();
      build_matrices(objective, hessians, recipes, matrices.all());
    }
    const Index count = std::ssize(recipes);
    backend.launch(
        ProximalStep{iterates, history, matrices.all(), bases_.view(), history.work.cols / count},
        count, matrices.all().stride);
  }

 private:
  BasisMemory bases_{backend, matrices.view().rows, std::ssize(recipes)};
};

}  // namespace

// One team works on each matrix, far more slowly than a pass runs. So steps with a shared Hessian
// soon cost more than forming the model's own.
const StepMethod kL1Steps{
    .name = "proximal-quasi-newton",
    .name_without_hessians = "newton-cg",
    .gains_by_hessian =
        [](const Objective& objective) {
          return l1_gains_by_hessian(objective.problem().rows(), objective.terms(),
                                     objective.outputs());
        },
    .couples_classes = true,
    .footprint = [](Index order) { return order * order + BasisMemory::footprint(order); },
    .max_shared_passes = [](Index rows, Index order) { return 8 + rows / order; },
    .make = StepRule::make<L1Steps>,
    .make_without_hessians = [](Objective& objective, std::span<const Job> jobs)
        -> std::unique_ptr<StepRule> { return std::make_unique<NewtonCg>(objective, jobs); }};

}  // namespace glmsweep::detail
