#include "host/solvers/iterative/preconditioner.hpp"

#include <utility>

#include "glmsweep/errors.hpp"

namespace glmsweep::detail {

namespace {

/// Classes are coupled in one matrix only up to a fixed order, so that no cost grows with the
/// square of terms x classes.
Index useful_order(const Objective& objective, Index max_whole) {
  constexpr Index kAlwaysCheap = 512;
  constexpr Index kMaxTerms = 4096;
  // With L1 a matrix is worked on by one team, at a fraction of the speed of a pass.
  constexpr Index kLassoEntriesPerRow = 128;
  const Index terms = objective.terms();
  const Index rows = objective.problem().rows();
  const bool pays = terms <= std::min(kMaxTerms, rows);
  if (objective.size() <= max_whole) return objective.size();
  if (!objective.path().has_lasso()) return terms <= kAlwaysCheap || pays ? objective.width() : 0;
  return objective.outputs() == 1 && pays && terms * terms <= kLassoEntriesPerRow * rows
             ? objective.width()
             : 0;
}

/// Forming and factorising one takes a few matrices, and up to two more in each worker.
Index hessian_order(const Objective& objective, Index max_whole) {
  const Tuning& tuning = objective.problem().backend.tuning();
  for (const Index order : {useful_order(objective, max_whole), useful_order(objective, 0)}) {
    const Index doubles = (4 + 2 * tuning.workers) * order * order;
    if (doubles * Index{sizeof(double)} <= tuning.memory_bytes / 4) return order;
  }
  return 0;
}

}  // namespace

Index shared_hessian_order(const Objective& objective) { return hessian_order(objective, 256); }

Index own_hessian_order(const Objective& objective) { return hessian_order(objective, 1024); }

Preconditioner::Preconditioner(const Objective& objective, Mats hessians,
                               std::vector<FactorRecipe> recipes)
    : objective_(objective),
      backend_(objective.problem().backend),
      hessians_(hessians),
      recipes_(std::move(recipes)),
      recipes_on_device_(backend_, std::ssize(recipes_)),
      failed_(backend_, std::ssize(recipes_)),
      matrices_(backend_, hessians.first.rows, hessians.first.rows, std::ssize(recipes_)) {
  if (objective.path().has_lasso()) {
    bases_ = BasisMemory(backend_, hessians.first.rows, std::ssize(recipes_));
  }
}

Index Preconditioner::footprint(const Objective& objective, Index order) {
  return order * order + (objective.path().has_lasso() ? BasisMemory::footprint(order) : 0);
}

void Preconditioner::build() {
  const Index order = hessians_.first.rows;
  recipes_on_device_.upload(recipes_);
  backend_.launch(
      BuildFactors{hessians_, objective_.scalings(), recipes_on_device_.data(), matrices_.all()},
      std::ssize(recipes_) * order, order);
}

void Preconditioner::factorise() {
  // Collinear terms make a Hessian singular, and rounding may then make it indefinite.
  constexpr double kDampingGrowth = 1e3;
  constexpr int kMaxTries = 12;
  const double min_damping = objective_.precision() == Precision::float64 ? 1e-12 : 1e-5;
  for (FactorRecipe& recipe : recipes_) recipe.damping = min_damping;
  if (objective_.path().has_lasso()) {
    bases_.clear();
    return build();
  }
  for (int tries = 0; tries < kMaxTries; ++tries) {
    build();
    backend_.cholesky(matrices_.all(), failed_.data());
    const std::vector<int> failed = failed_.download();
    if (std::ranges::count(failed, 0) == std::ssize(failed)) return;
    for (size_t k = 0; k < failed.size(); ++k) {
      if (failed[k] != 0) recipes_[k].damping *= kDampingGrowth;
    }
  }
  throw DeviceError("a Hessian could not be factorised");
}

void Preconditioner::propose(const Iterates& iterates, const History& history, Index active) {
  if (!std::exchange(is_current_, true)) factorise();
  const Index order = hessians_.first.rows;
  const Index count = std::ssize(recipes_);
  const Index group = history.work.cols / count;
  if (objective_.path().has_lasso()) {
    return backend_.launch(ProximalStep{iterates, history, matrices_.all(), bases_.view(), group},
                           count, order * order);
  }
  const Index sharing = objective_.size() / order;
  const Mat blocks{history.work.data, order, history.work.cols * sharing, order};
  const Mats groups = column_groups(blocks, group * sharing);
  const auto balance = [&] {
    if (sharing > 1) backend_.launch(BalanceClasses{iterates, history.work}, active, order);
  };
  balance();
  backend_.solve_triangular(Op::plain, matrices_.all(), groups);
  backend_.solve_triangular(Op::transposed, matrices_.all(), groups);
  balance();
  // A Hessian that classes share overrates the curvature of those that are easily told apart.
  backend_.launch(ProposeStep{iterates, history, false, sharing > 1 ? kShortSightedCaution : 1},
                  active, objective_.size());
}

}  // namespace glmsweep::detail
