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
    const Index count = std::ssize(recipes);
    const Index group = history.work.cols / count;
    const Index teams = count_teams(group);
    if (!bases_) bases_.emplace(backend, matrices.view().rows, count * teams);
    if (take_change()) {
      bases_->clear();
      build_matrices(objective, hessians, recipes, matrices.all());
    }
    backend.launch(ProximalStep{iterates, history, matrices.all(), bases_->view(), group, teams},
                   count * teams, matrices.all().stride);
  }

 private:
  /// For each matrix. One basis for all its slots is the least work, but may leave the device idle.
  Index count_teams(Index group) const {
    const Tuning& tuning = backend.tuning();
    const Index count = std::ssize(recipes);
    return batch_size(tuning.batch_bytes, count * BasisMemory::footprint(matrices.view().rows),
                      std::min(group, ceil_div(tuning.full_teams, count)));
  }

  std::optional<BasisMemory> bases_;
};

}  // namespace

// One team works on each matrix, far more slowly than a pass runs. So steps with a shared Hessian
// soon cost more than forming the model's own.
const StepMethod kL1Steps{
    .name = "proximal-quasi-newton",
    .name_without_hessians = "newton-cg",
    .gains_by_hessian =
        [](const Objective& objective) {
          return l1_gains_by_hessian(objective.depth(), objective.terms(), objective.outputs());
        },
    .couples_classes = true,
    .footprint = [](Index order) { return order * order + BasisMemory::footprint(order); },
    .max_shared_passes = [](Index rows, Index order) { return 8 + rows / order; },
    .make = StepRule::make<L1Steps>,
    .make_without_hessians = [](Objective& objective, std::span<const Job> jobs)
        -> std::unique_ptr<StepRule> { return std::make_unique<NewtonCg>(objective, jobs); }};

}  // namespace glmsweep::detail
