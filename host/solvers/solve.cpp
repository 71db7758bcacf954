#include "host/solvers/solve.hpp"

#include <algorithm>
#include <limits>

#include "host/solvers/continuation/continuation.hpp"
#include "host/solvers/core/cohorts.hpp"
#include "host/solvers/core/saved_models.hpp"
#include "host/solvers/dual/row_span.hpp"
#include "host/solvers/iterative/null_fit.hpp"
#include "host/solvers/iterative/path_solver.hpp"
#include "host/solvers/iterative/warm_start.hpp"
#include "host/solvers/lasso/split_sets.hpp"
#include "host/solvers/method.hpp"
#include "host/spec/bands.hpp"

namespace glmsweep::detail {
namespace {

/// Whether the dual form is affordable depends on the data's statistics, so the caller says that.
Method method_of(const Problem& problem, const GridPath& path, bool affords_dual = false) {
  const bool is_decomposable =
      !path.penalty.is_quadratic() || path.terms <= problem.backend.tuning().max_eigen_rows;
  const bool has_split_sets =
      problem.collective.ranks() == 1 && problem.backend.tuning().max_active_set > 0;
  const bool pays = !problem.partition.has_resamples() ||
                    decomposes_resamples(problem.target(), problem.shape(), path);
  return choose_method(
      problem.target(), problem.options.solver, problem.shape(), path,
      {pays && is_decomposable && affords_grams(problem, path.terms), pays && affords_dual,
       has_split_sets,
       problem.splits() == 1 && std::holds_alternative<LeaveOneOut>(problem.options.validation)});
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

/// Continuation alone can do without the folds' models, or list its models. A fold that lacks a
/// class is scored from them.
void hold_models(const Design& design, bool holds_folds, bool lists, Fits& fits) {
  const Problem& problem = design.problem();
  for (Index split = 0; split < problem.splits(); ++split) {
    if (holds_folds || design.lacks_class(split) || split == problem.partition.full_fit())
      lists ? fits.list(split) : fits.hold(split);
  }
}

/// Conjugate gradients are slow on terms that are much alike, and steps with a Hessian are not. If
/// an L1 path can afford those, this is about the number of inner steps that costs as much.
std::optional<Index> steps_worth_a_hessian(const Problem& problem, const GridPath& path) {
  constexpr Index kMinSteps = 40;
  constexpr Index kBytesPerHessianEntry = 1024;
  const Index size = problem.outputs() * path.terms;
  const Index depth = problem.shape().depth(path.terms);
  if (path.penalty.is_quadratic() || path.penalty.has_groups() ||
      !l1_gains_by_hessian(depth, path.terms, problem.outputs()) ||
      kBytesPerHessianEntry * size * size > problem.backend.tuning().memory_bytes) {
    return {};
  }
  return kMinSteps + size * size / (2 * depth);
}

/// The targets that take their passes together. Their splits should fill a product with the rows.
/// Shuffles that share their Hessians should be enough to repay those too.
Index targets_at_once(const Problem& problem, Index terms, std::span<const GridPath> paths) {
  const bool share_hessians = problem.target().shuffles_one_target() &&
                              std::ranges::all_of(paths, [&](const GridPath& path) {
                                return method_of(problem, path, true) == Method::iterative &&
                                       shares_among_shuffles(problem, path, kShufflesPerCohort);
                              });
  // A target's statistics and objective take about 24 vectors for each split.
  constexpr Index kVectors = 24;
  const Tuning& tuning = problem.backend.tuning();
  return batch_size(tuning.batch_bytes, kVectors * problem.splits() * (terms + kTileExtras),
                    std::max(ceil_div(tuning.full_columns, problem.splits()),
                             share_hessians ? kShufflesPerCohort : 1));
}

/// Each method goes on from the models that the one before has finished.
void solve_in_turn(const Designs& designs, const GridPath& path, Method method,
                   std::span<const Fits> starts, std::span<Fits> fits) {
  const Problem& problem = designs.problem();
  const Index counted = problem.tracker.counted_models();
  const Index of_target = problem.splits() * path.points;
  if (method == Method::split_sets) {
    bool is_solved = true;
    for (Index k = 0; k < designs.size(); ++k) {
      problem.tracker.begin_descending_path(of_target);
      is_solved &= solve_on_split_sets(designs[k], path, starts[k], fits[k]);
    }
    if (is_solved) return;
    problem.tracker.count_again_from(counted);
  }
  if (method != Method::iterative) {
    const Index max_steps =
        steps_worth_a_hessian(problem, path).value_or(std::numeric_limits<Index>::max());
    problem.tracker.begin_descending_path(designs.size() * of_target);
    if (solve_by_continuation(designs, path, starts, fits, max_steps)) return;
    problem.tracker.count_again_from(counted);
  }
  solve_iteratively(designs, path, starts, fits);
}

/// `fits` has an entry for each design.
void solve_on_rows(const Designs& designs, const GridPath& path, Wanted wanted,
                   std::span<Fits> fits) {
  const Problem& problem = designs.problem();
  const PhaseScope phase(problem.tracker, "passes");
  if (method_of(problem, path, true) == Method::row_span && problem.collective.ranks() == 1 &&
      !problem.partition.has_resamples() && affords_dual(designs[0], path)) {
    const auto solve = [](const Design& components, const GridPath& own, Fits& out) {
      solve_on_rows(components, own, Wanted::models, {&out, 1});
    };
    for (Index k = 0; k < designs.size(); ++k) {
      hold_models(designs[k], true, false, fits[k]);
      solve_in_row_span(designs[k], path, solve, fits[k]);
    }
    return;
  }
  const Method method = method_of(problem, path);
  const bool is_alone = method == Method::continuation && !steps_worth_a_hessian(problem, path);
  const bool holds_folds =
      !is_alone || wanted == Wanted::models || saves_folds(problem.target(), path, problem.options);
  const bool needs_starts = (method != Method::iterative && path.penalty.selects_terms()) ||
                            !path.penalty.unpenalised_terms().empty();
  std::vector<Fits> starts;
  for (Index k = 0; k < designs.size(); ++k) {
    hold_models(designs[k], holds_folds, is_alone && path.penalty.selects_terms(), fits[k]);
    if (needs_starts) starts.push_back(fit_unpenalised(designs[k], path));
  }
  solve_in_turn(designs, path, method, starts, fits);
  for (size_t k = 0; k < starts.size(); ++k) {
    for (const ModelId id : all_models(problem, 0, path.points))
      fits[k].fit(path, id).is_separated |= starts[k].fits[id.split].is_separated;
  }
}

}  // namespace

GridSolver::GridSolver(const Problem& problem, std::span<GridPath> grid, const KeptTerms& terms,
                       Wanted wanted)
    : design_(problem, grid.back().terms, grams_for(problem, grid, grid.back().terms)),
      grid_(grid),
      terms_(terms),
      targets_(problem.target().targets()),
      wanted_(wanted) {
  // A batch's models are held on the host, and a few copies of a path's on the device.
  constexpr Index kMaxBatchBytes = Index{1} << 28;
  batch_targets_ = batch_size(
      std::min(kMaxBatchBytes, problem.backend.tuning().batch_bytes),
      problem.splits() * count_points(grid) * (design_.terms() + 8) + problem.max_rows(), targets_);
  for (Index k = 0; k < std::ssize(grid); ++k) {
    GridPath& path = grid[k];
    if (!path.lambdas.empty()) continue;
    if (follows_band_path(problem.options, k)) {
      path.lambdas = grid[k - 1].lambdas;
    } else {
      fill_lambdas(path, measure_scales(design_, path, curvatures(), batch_targets_),
                   problem.options);
    }
  }
  assign_methods();
}

CurvatureRange GridSolver::curvatures() {
  if (!curvatures_) curvatures_ = measure_curvatures(design_);
  return *curvatures_;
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
  const SavedModels saved(problem, grid_, terms_, first, fits, !grams_ && !dual_);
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
  if (on_rows_.empty()) return solved;
  for (const auto& [k, some] :
       in_batches(count, targets_at_once(problem, design_.terms(), on_rows_))) {
    const Designs designs(design_, first + k, some);
    for (const GridPath& path : on_rows_)
      solve_on_rows(designs, path, wanted_, std::span(fits).subspan(k, some));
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
