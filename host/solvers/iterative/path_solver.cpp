#include "host/solvers/iterative/path_solver.hpp"

#include <algorithm>
#include <utility>

#include "host/solvers/core/null_model.hpp"
#include "host/solvers/core/saved_models.hpp"
#include "host/solvers/iterative/minimum_norm.hpp"
#include "host/solvers/iterative/newton.hpp"
#include "host/solvers/iterative/null_fit.hpp"
#include "host/solvers/iterative/schedule.hpp"
#include "host/solvers/iterative/separation.hpp"
#include "host/solvers/iterative/warm_start.hpp"

namespace glmsweep::detail {
namespace {

/// The store's first columns hold each split's start, and the models follow, point after point.
class PathSolver {
 public:
  PathSolver(Objective& objective, double tolerance, Fits& fits)
      : objective_(objective),
        problem_(objective.problem()),
        options_(problem_.options),
        path_(objective.path()),
        tolerance_(tolerance),
        fits_(fits),
        schedule_(plan_schedule(path_.lambdas, Stencil::kMaxNodes)),
        store_(objective, (1 + path_.points) * problem_.splits()),
        steps_(Descent::steps_of(options_)),
        passes_(store_.guesses().cols),
        is_resumed_(store_.guesses().cols),
        is_unwritten_(store_.guesses().cols) {
    const Index coarse_points = std::ssize(schedule_[0]);
    const Index order = shared_hessian_order(objective);
    if (steps_ == Steps::quasi_newton && order > 0 &&
        batch_size(batch_bytes() + problem_.backend.tuning().batch_bytes, order * order,
                   coarse_points) == coarse_points) {
      hessians_ = Matrices(problem_.backend, order, order, coarse_points);
    }
  }

  /// `start` has one point with the path's terms.
  void start_from(const Fits& start) {
    copy_point(start, 0, fits_, path_.first_point);
    store_.upload_guesses(objective_.read(fits_, all_models(problem_, 0, 1)));
    has_start_ = true;
  }

  void solve() {
    problem_.tracker.use_method(steps_ == Steps::accelerated ? "gd"
                                : !has_hessians() ? step_method(objective_).name_without_hessians
                                                  : step_method(objective_).name);
    if (are_finished(problem_, {&fits_, 1}, path_, 0, problem_.splits())) {
      return problem_.tracker.finish_models(path_.points * problem_.splits());
    }
    read_resumed();
    {
      const Checkpoint::Saver saver(problem_.checkpoint, [this] { write_finished(); });
      solve_coarse_full_fits();
      solve_coarse_folds();
      for (const auto& level : std::span(schedule_).subspan(1))
        solve_level(level, problem_.splits());
    }
    write_finished();
    measure_on_rows(objective_, unmeasured_, fits_);
  }

 private:
  /// Puts the models of an earlier attempt in the store.
  void read_resumed() {
    std::vector<double> vector(objective_.size());
    for (const ModelId id : all_models(problem_, 0, path_.points)) {
      if (!is_finished(problem_, fits_, path_, id)) continue;
      is_resumed_[column_of(id.point, id.split)] = true;
      objective_.read(fits_, id, vector.data());
      store_.upload_guesses(vector, column_of(id.point, id.split));
    }
  }

  /// Gives the models that have finished since the last call their coefficients.
  void write_finished() {
    // A few at a time, so that the host needs no second copy of a large path.
    const Index columns = std::ssize(is_unwritten_);
    const Index most = batch_size(std::min(Index{1} << 26, problem_.backend.tuning().batch_bytes),
                                  objective_.size(), columns);
    for (Index first = 0; first < columns; ++first) {
      if (!is_unwritten_[first]) continue;
      const Index count = std::min(most, columns - first);
      const std::vector<double> vectors = store_.download_certified(first, count);
      for (Index k = 0; k < count; ++k) {
        if (!is_unwritten_[first + k]) continue;
        is_unwritten_[first + k] = false;
        const ModelId id = id_of(first + k);
        objective_.write(&vectors[k * objective_.size()], id, fits_);
        fits_.fit(path_, id).stage = Stage::formed;
        if (objective_.precision() == Precision::float32) allow_for_float32(id);
      }
    }
  }

  /// Adds what rounding could hide to the certificate.
  void allow_for_float32(ModelId id) {
    const Scaling& scaling = objective_.scaling(id.split);
    const double sd = problem_.traits().standardises_target ? scaling.target_sd() : 1;
    double allowance = 0;
    for (Index k = 0; k < fits_.outputs; ++k) {
      allowance = std::max(allowance, float32_allowance(scaling, sd, fits_.beta(path_, id, k)));
    }
    fits_.fit(path_, id).kkt +=
        allowance * std::max(objective_.design().null_model(id.split).curvature, 1.0);
  }

  /// Uncached rows cost more to read, so the cache's memory then goes to larger batches.
  Index batch_bytes() const {
    const Tuning& tuning = problem_.backend.tuning();
    const bool may_cache =
        problem_.max_rows() * path_.terms * Index{sizeof(float)} <= tuning.cache_bytes;
    return tuning.batch_bytes * (may_cache ? 1 : 4);
  }
  bool has_hessians() const { return hessians_.size() > 0; }
  Index column_of(Index point, Index split) const {
    return (1 + point) * problem_.splits() + split;
  }
  ModelId id_of(Index column) const {
    return {column % problem_.splits(), column / problem_.splits() - 1};
  }

  /// The fit to all rows has seen a fold's held-out rows. A fold that starts from it must undo
  /// that before it settles, which is slow where the objective is flat. So it starts there only
  /// if the penalty bounds that part (by terms * tolerance / lambda in a prediction), or if there
  /// are many rows a term and they are far from being fitted exactly.
  bool may_seed_folds(Index point) const {
    constexpr double kMaxLeak = 0.01;
    constexpr Index kRowsPerTerm = 20;
    constexpr double kMinScoreLeft = 0.2;
    const Index full_fit = problem_.partition.full_fit();
    const Scaling& scaling = objective_.scaling(full_fit);
    double leak = 0;
    for (Index j = 0; j < path_.terms; ++j) {
      if (scaling.sd[j] == 0) continue;
      const double weight = scaling.ridge_weight(path_, j) + scaling.lasso_weight(path_, j);
      leak += tolerance_ / (path_.lambdas[point] * weight);
    }
    return leak <= kMaxLeak ||
           (problem_.rows() >= kRowsPerTerm * objective_.outputs() * path_.terms &&
            fits_.fit(path_, {full_fit, point}).train_score >=
                kMinScoreLeft * objective_.design().null_model(full_fit).score);
  }

  bool has_every_class(Index split) const {
    return objective_.outputs() == 1 ||
           std::ranges::count(objective_.design().class_shares(split), 0.0) == 0;
  }

  Job job(const ScheduledPoint& entry, Index split) const {
    const Index full_fit = problem_.partition.full_fit();
    if (const Index column = column_of(entry.point, split); is_resumed_[column]) {
      return {column, split, path_.lambdas[entry.point], store_.from_guess(column)};
    }
    Stencil start = has_start_ && entry.start.empty() ? store_.from_guess(split) : Stencil{};
    for (const Node& node : entry.start) {
      start.column[start.nodes] = column_of(node.point, split);
      start.weight[start.nodes++] = node.weight;
    }
    if (entry.start.empty() && split != full_fit && has_every_class(split) &&
        may_seed_folds(entry.point)) {
      start = store_.from_guess(column_of(entry.point, full_fit));
    }
    return {column_of(entry.point, split), split, path_.lambdas[entry.point], start,
            may_start_converged(entry, split)};
  }

  /// Each level starts far closer to its optimum than the last. So if a near neighbour took few
  /// passes, this start may already meet the tolerance.
  bool may_start_converged(const ScheduledPoint& entry, Index split) const {
    constexpr Index kFewPasses = 2;
    return std::ranges::any_of(entry.start, [&](const Node& node) {
      return node.weight > StartModels::kMinNearWeight &&
             passes_[column_of(node.point, split)] <= kFewPasses;
    });
  }

  void finish(std::span<const ModelState> states) {
    for (const ModelState& state : states) {
      record(objective_, id_of(state.column), state.at, fits_);
      fits_.fit(path_, id_of(state.column)).stage = Stage::open;
      is_unwritten_[state.column] = true;
      passes_[state.column] = state.passes;
      if (state.at.is_provisional) unmeasured_.push_back(id_of(state.column));
    }
    problem_.tracker.finish_models(std::ssize(states));
  }

  /// Solves the fits to all rows at the coarse points, from the null model, and keeps their
  /// Hessians.
  void solve_coarse_full_fits() {
    std::vector<Job> jobs;
    for (const ScheduledPoint& entry : schedule_[0])
      jobs.push_back(job(entry, problem_.partition.full_fit()));
    if (!has_hessians()) {
      return finish(
          solve_patiently(objective_, store_, jobs, nullptr, tolerance_, options_.max_iterations));
    }
    Descent descent(objective_, store_, jobs, steps_, tolerance_);
    if (std::ranges::any_of(jobs, [&](const Job& own) { return is_resumed_[own.column]; })) {
      measure_own_hessians(objective_, descent, jobs, hessians_.all());
    } else {
      share_null_hessian(descent, jobs);
    }
    run_newton(objective_, descent, jobs, hessians_.all(), options_.max_iterations);
    finish(descent.finish());
  }

  /// Folds that may start from the fit to all rows go in one batch. At the other coarse points,
  /// each fold starts from its own model at the point before.
  void solve_coarse_folds() {
    const Index folds = problem_.partition.full_fit();
    const std::span<const ScheduledPoint> coarse_points = schedule_[0];
    const auto rest = std::ranges::find_if_not(
        coarse_points, [&](const ScheduledPoint& entry) { return may_seed_folds(entry.point); });
    solve_level({coarse_points.begin(), rest}, folds);
    for (auto coarse = rest; coarse != coarse_points.end(); ++coarse) {
      ScheduledPoint entry = *coarse;
      if (coarse != coarse_points.begin()) entry.start = {{std::prev(coarse)->point, 1}};
      solve_level({&entry, 1}, folds);
    }
  }

  void share_null_hessian(const Descent& descent, std::span<const Job> jobs) {
    Backend& backend = problem_.backend;
    const Index entries = hessians_.all().stride;
    const Index copies = std::ssize(jobs) - 1;
    measure_own_hessians(objective_, descent, jobs.first(1), hessians_.all());
    const Buffer<Index> picks(backend, std::vector<Index>(copies, 0));
    const Mat flat{hessians_.data(), entries, 1 + copies, entries};
    backend.launch(PickColumns<double>{flat, picks.data(), flat.columns(1, copies)}, copies,
                   entries);
  }

  /// Solves the first `splits` splits at each point of a level.
  void solve_level(std::span<const ScheduledPoint> level, Index splits) {
    if (splits == 0) return;
    const Index factor =
        has_hessians() ? step_method(objective_).footprint(hessians_.view().rows) : 0;
    const Index each = splits * Descent::footprint(objective_) + factor;
    const Index bytes =
        2 * factor > each ? std::min(batch_bytes(), useful_bytes(problem_, each)) : batch_bytes();
    for (const auto some : in_batches(level, bytes, each)) solve_points(some, splits);
  }

  void solve_points(std::span<const ScheduledPoint> entries, Index splits) {
    std::vector<Job> jobs;
    std::vector<FactorRecipe> recipes;
    for (const ScheduledPoint& entry : entries) {
      const auto resumed = is_resumed_.begin() + column_of(entry.point, 0);
      if (std::count(resumed, resumed + splits, true) == splits) {
        problem_.tracker.finish_models(splits);
        continue;
      }
      for (Index split = 0; split < splits; ++split) jobs.push_back(job(entry, split));
      recipes.push_back({entry.coarse_above, entry.coarse_below, entry.below_share,
                         problem_.partition.full_fit(), path_.lambdas[entry.point]});
    }
    if (jobs.empty()) return;
    const auto shared =
        has_hessians()
            ? step_method(objective_).make(objective_, hessians_.all(), std::move(recipes))
            : nullptr;
    finish(solve_patiently(objective_, store_, jobs, shared.get(), tolerance_,
                           options_.max_iterations));
  }

  Objective& objective_;
  const Problem& problem_;
  const Options& options_;
  const GridPath& path_;
  double tolerance_;
  Fits& fits_;
  Schedule schedule_;
  Store store_;
  Steps steps_;
  /// These three have an entry for each column of the store.
  std::vector<Index> passes_;
  std::vector<bool> is_resumed_;
  std::vector<bool> is_unwritten_;
  /// Models that ran out of passes while they were still in float32.
  std::vector<ModelId> unmeasured_;
  bool has_start_ = false;
  /// One for each coarse point, or none.
  Matrices hessians_;
};

/// Finishes in float64 the models that rounding leaves short of the tolerance.
void settle_float32(const Design& design, const GridPath& path, Fits& fits) {
  const Problem& problem = design.problem();
  std::vector<ModelId> unsure;
  for (const ModelId id : all_models(problem, 0, path.points)) {
    if (!fits.fit(path, id).is_solved(problem.tolerance())) unsure.push_back(id);
  }
  certify_on_rows(design, path, unsure, fits);
}

}  // namespace

void solve_iteratively(const Design& design, const GridPath& path, const Fits* start, Fits& fits) {
  // Below this, float32 gradients are mostly rounding.
  constexpr double kMinFloat32Tolerance = 5e-6;
  const Problem& problem = design.problem();
  const Float32Passes float32 = plan_float32_passes(design, problem.options.precision);
  const bool is_float32 = float32 == Float32Passes::all;
  {
    Objective objective(design, path, Reads::many, float32);
    const double tolerance =
        is_float32 ? std::max(problem.tolerance() / 2, kMinFloat32Tolerance) : problem.tolerance();
    PathSolver solver(objective, tolerance, fits);
    if (start != nullptr) solver.start_from(*start);
    solver.solve();
  }
  if (is_float32) settle_float32(design, path, fits);
  if (!path.has_unpenalised_point()) return;

  const PhaseScope phase(problem.tracker, "unpenalised");
  Objective objective(design, path, Reads::many);
  if (!path.penalty.has_bounds() && own_hessian_order(objective) > 0 &&
      affords_grams(problem, path.terms)) {
    minimise_norms(objective, fits);
  }
  if (problem.traits().may_separate()) find_separation(objective, fits);
}

}  // namespace glmsweep::detail
