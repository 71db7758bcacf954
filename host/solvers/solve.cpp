#include "host/solvers/solve.hpp"

#include <algorithm>
#include <limits>

#include "host/solvers/continuation/continuation.hpp"
#include "host/solvers/core/saved_models.hpp"
#include "host/solvers/dual/row_span.hpp"
#include "host/solvers/iterative/null_fit.hpp"
#include "host/solvers/iterative/path_solver.hpp"
#include "host/solvers/iterative/warm_start.hpp"
#include "host/solvers/lambda_scales.hpp"
#include "host/solvers/lasso/split_sets.hpp"
#include "host/solvers/method.hpp"

namespace glmsweep::detail {
namespace {

/// Whether the dual form is affordable depends on the data's statistics, so the caller says that.
Method method_of(const Problem& problem, const GridPath& path, bool affords_dual = false) {
  const bool is_decomposable =
      !path.penalty.is_quadratic() || path.terms <= problem.backend.tuning().max_eigen_rows;
  return choose_method(problem.target(), problem.options.solver, problem.rows(), path,
                       {is_decomposable && affords_grams(problem, path.terms), affords_dual});
}

/// The Gram matrices that a design of this many terms should have.
std::optional<Precision> grams_for(const Problem& problem, std::span<const GridPath> grid,
                                   Index terms) {
  if (std::ranges::none_of(grid, [&](const GridPath& path) {
        return path.terms == terms && method_of(problem, path) == Method::gram;
      })) {
    return {};
  }
  // With several targets they are a small part of the work.
  return problem.target().targets() > 1 ? Precision::float64 : problem.options.precision;
}

/// Calls use(design) with the design of a target.
template <class Use>
void with_design(const Design& first, Index target, Use use) {
  if (target == 0) return use(first);
  use(first.with_target(target));
}

/// Continuation alone can do without the folds' models. A fold that lacks a class is scored from
/// them.
void hold_models(const Design& design, bool holds_folds, Fits& fits) {
  const Problem& problem = design.problem();
  for (Index split = 0; split < problem.splits(); ++split) {
    const bool lacks_class =
        problem.outputs() > 1 && std::ranges::count(design.class_shares(split), 0.0) > 0;
    if (holds_folds || lacks_class || split == problem.partition.full_fit()) fits.hold(split);
  }
}

/// Conjugate gradients are slow on terms that are much alike, and steps with a Hessian are not. If
/// an L1 path can afford those, this is about the number of inner steps that costs as much.
std::optional<Index> steps_worth_a_hessian(const Problem& problem, const GridPath& path) {
  constexpr Index kMinSteps = 40;
  constexpr Index kBytesPerEntry = 1024;
  const Index size = problem.outputs() * path.terms;
  if (path.penalty.is_quadratic() ||
      !l1_gains_by_hessian(problem.rows(), path.terms, problem.outputs()) ||
      kBytesPerEntry * size * size > problem.backend.tuning().memory_bytes) {
    return {};
  }
  return kMinSteps + size * size / (2 * problem.rows());
}

void solve_on_rows(const Design& design, const GridPath& path, Wanted wanted, Fits& fits) {
  const Problem& problem = design.problem();
  const PhaseScope phase(problem.tracker, "passes");
  const bool has_all_rows = problem.collective.ranks() == 1;
  if (method_of(problem, path, true) == Method::row_span && has_all_rows &&
      affords_dual(design, path)) {
    hold_models(design, true, fits);
    const auto solve = [](const Design& components, const GridPath& own, Fits& out) {
      solve_on_rows(components, own, Wanted::models, out);
    };
    return solve_in_row_span(design, path, solve, fits);
  }
  const Method method = method_of(problem, path);
  const std::optional<Index> max_steps = steps_worth_a_hessian(problem, path);
  hold_models(design, method != Method::continuation || wanted == Wanted::models || max_steps,
              fits);
  const bool screens = method != Method::iterative && path.penalty.selects_terms();
  std::optional<Fits> start;
  if (screens || !path.penalty.unpenalised_terms().empty()) start = fit_unpenalised(design, path);
  const Fits* first = start ? &*start : nullptr;

  // Each method goes on from the models that the one before has finished.
  bool is_solved = method == Method::split_sets && has_all_rows &&
                   solve_on_split_sets(design, path, *first, fits);
  if (!is_solved && method != Method::iterative) {
    is_solved = solve_by_continuation(design, path, first, fits,
                                      max_steps.value_or(std::numeric_limits<Index>::max()));
  }
  if (!is_solved) solve_iteratively(design, path, first, fits);
  if (!start) return;
  for (const ModelId id : all_models(problem, 0, path.points)) {
    fits.fit(path, id).is_separated |= start->fits[id.split].is_separated;
  }
}

}  // namespace

GridSolver::GridSolver(const Problem& problem, std::span<GridPath> grid, Wanted wanted)
    : design_(problem, grid.back().terms, grams_for(problem, grid, grid.back().terms)),
      grid_(grid),
      targets_(problem.target().targets()),
      wanted_(wanted) {
  // A batch's models are held on the host, and a few copies of a path's on the device.
  constexpr Index kMaxBatchBytes = Index{1} << 28;
  batch_targets_ = batch_size(
      std::min(kMaxBatchBytes, problem.backend.tuning().batch_bytes),
      problem.splits() * count_points(grid) * (design_.terms() + 8) + problem.max_rows(), targets_);
  for (GridPath& path : grid) {
    if (!path.lambdas.empty()) continue;
    fill_lambdas(path, measure_scales(design_, path, batch_targets_), problem.options);
  }
  assign_methods();
}

SolvedBatch GridSolver::solve(Index first, Index count) {
  const Problem& problem = design_.problem();
  SolvedBatch solved;
  std::vector<Fits>& fits = solved.fits;
  fits.reserve(count);
  for (Index k = 0; k < count; ++k) {
    fits.emplace_back(problem.splits(), count_points(grid_), problem.outputs(), design_.terms(),
                      false);
  }
  const SavedModels saved(problem, grid_, first, fits);
  const auto batch_on = [&](const Design& design) {
    return targets_ == 1 ? TargetBatch(design) : TargetBatch(design, first, count);
  };
  while (grams_) {
    TargetBatch targets = batch_on(gram_design_ ? *gram_design_ : design_);
    if (grams_->solve(targets, solved)) break;
    std::vector<GridPath> paths = grams_->paths();
    grams_.reset();
    gram_design_.emplace(problem, paths.back().terms, Precision::float64);
    grams_.emplace(*gram_design_, std::move(paths), 1, Wanted::models);
  }
  if (dual_) dual_->solve(batch_on(design_), first, solved);
  for (Index k = 0; !on_rows_.empty() && k < count; ++k) {
    with_design(design_, first + k, [&](const Design& design) {
      for (const GridPath& path : on_rows_) solve_on_rows(design, path, wanted_, fits[k]);
    });
  }
  return solved;
}

void GridSolver::assign_methods() {
  const Problem& problem = design_.problem();
  std::vector<GridPath> on_grams;
  std::vector<GridPath> in_dual;
  for (const GridPath& whole : grid_) {
    // The point at lambda 0 has no penalty at all, so another method may suit it.
    const Method method = method_of(problem, whole, true);
    const bool splits =
        !whole.penalty.is_quadratic() || (method != Method::gram && method != Method::iterative);
    for (GridPath& path : splits ? whole.split_at_zero() : std::vector{whole}) {
      const bool is_dual =
          method_of(problem, path, true) == Method::dual && affords_dual(design_, path);
      (method_of(problem, path) == Method::gram ? on_grams
       : is_dual                                ? in_dual
                                                : on_rows_)
          .push_back(std::move(path));
    }
  }
  const Index batches = ceil_div(targets_, batch_targets_);
  if (!in_dual.empty()) dual_.emplace(design_, std::move(in_dual), batches, wanted_);
  if (on_grams.empty()) return;
  if (design_.moments().grams.size() == 0) {
    const Index terms = on_grams.back().terms;
    gram_design_.emplace(problem, terms, grams_for(problem, on_grams, terms));
  }
  // Outside the dual form, leave-one-out takes its residuals from the coefficients.
  const bool leaves_out = std::holds_alternative<LeaveOneOut>(problem.options.validation);
  grams_.emplace(gram_design_ ? *gram_design_ : design_, std::move(on_grams), batches,
                 leaves_out ? Wanted::models : wanted_);
}

}  // namespace glmsweep::detail
