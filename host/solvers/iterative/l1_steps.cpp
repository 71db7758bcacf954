// Steps for an L1 penalty. With Hessians the method is proximal quasi-Newton: the step d minimises
// g . d + d' B d / 2 + penalty(b + d), where B is M with BFGS corrections. Without them it is
// OWL-QN, which is L-BFGS within the orthant of the current signs.
#include "host/solvers/core/basis_memory.hpp"
#include "host/solvers/iterative/step_rule.hpp"

namespace glmsweep::detail {
namespace {

class L1Steps final : public StepRule {
 public:
  using StepRule::StepRule;

  bool predicts_decrease() const override { return has_hessians(); }

  void propose(const Iterates& iterates, const History& history, Index active) override {
    if (!has_hessians())
      return backend.launch(OrthantStep{iterates, history}, active, objective.size());
    if (take_change()) {
      bases_.clear();
      build_matrices();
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

// One team works on each matrix, far more slowly than a pass runs. So a Hessian pays only on tall
// data, and steps with a shared one soon cost more than forming the model's own.
const StepMethod kL1Steps{
    .name = "proximal-quasi-newton",
    .gains_by_hessian =
        [](const Objective& objective) {
          const Index terms = objective.terms();
          const Index rows = objective.problem().rows();
          return objective.outputs() == 1 && terms <= std::min<Index>(4096, rows) &&
                 terms * terms <= 128 * rows;
        },
    .footprint = [](Index order) { return order * order + BasisMemory::footprint(order); },
    .max_shared_passes = [](Index rows, Index order) { return 8 + rows / order; },
    .make = StepRule::make<L1Steps>};

}  // namespace glmsweep::detail
