#include "host/solvers/iterative/path_solver.hpp"

#include <algorithm>
#include <utility>

#include "host/solvers/core/cohorts.hpp"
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

/// Uncached rows cost more to read, so the cache's memory then goes to larger batches.
Index path_batch_bytes(const Problem& problem, const GridPath& path) {
  const Tuning& tuning = problem.backend.tuning();
  const bool may_cache =
      problem.max_rows() * path.terms * Index{sizeof(float)} <= tuning.cache_bytes;
  return tuning.batch_bytes * (may_cache ? 1 : 4);
}

/// The store's first columns hold each replicate's start, and the models follow, point after point.
class PathSolver {
 public:
  PathSolver(Objective& objective, double tolerance, std::span<Fits> fits)
      : objective_(objective),
        designs_(objective.designs()),
        problem_(objective.problem()),
        options_(problem_.options),
        path_(objective.path()),
        tolerance_(tolerance),
        fits_(fits),
        cohorts_(plan_cohorts(designs_, path_)),
        schedule_(plan_schedule(path_.lambdas, Stencil::kMaxNodes)),
        store_(objective, (1 + path_.points) * designs_.replicates()),
        steps_(Descent::steps_of(options_)),
        passes_(store_.guesses().cols),
        is_resumed_(store_.guesses().cols),
        is_unwritten_(store_.guesses().cols),
        unmeasured_(fits.size()) {
    const Index count = std::ssize(schedule_[0]) * std::ssize(cohorts_);
    const Index order = shared_hessian_order(objective);
    const Index bytes = path_batch_bytes(problem_, path_) + problem_.backend.tuning().batch_bytes;
    if (steps_ == Steps::quasi_newton && order > 0 &&
        batch_size(bytes, order * order, count) == count) {
      hessians_ = Matrices(problem_.backend, order, order, count);
    }
  }

  /// Each start has one point with the path's terms.
  void start_from(std::span<const Fits> starts) {
    for (Index k = 0; k < designs_.size(); ++k)
      copy_point(starts[k], 0, fits_[k], path_.first_point);
    std::vector<double> vectors(designs_.replicates() * objective_.size());
    for (Index replicate = 0; replicate < designs_.replicates(); ++replicate)
      read({replicate, 0}, &vectors[replicate * objective_.size()]);
    store_.upload_guesses(vectors);
    has_start_ = true;
  }

  /// Returns each design's models that ran out of passes while they were still in float32.
  std::vector<std::vector<ModelId>> solve() {
    problem_.tracker.use_method(steps_ == Steps::accelerated ? "gd"
                                : !has_hessians() ? step_method(objective_).name_without_hessians
                                                  : step_method(objective_).name);
    if (are_finished(problem_, fits_, path_, 0, problem_.splits())) {
      problem_.tracker.finish_models(path_.points * designs_.replicates());
      return unmeasured_;
    }
    read_resumed();
    {
      const Checkpoint::Saver saver(problem_.checkpoint, [this] { write_finished(); });
      solve_coarse_leaders();
      solve_coarse_followers();
      for (const auto& level : std::span(schedule_).subspan(1)) solve_level(level, true);
    }
    write_finished();
    return unmeasured_;
  }

 private:
  /// One replicate's model at a point of the path.
  struct Place {
    Index replicate;
    Index point;
  };
  /// A cohort at one point. Its models share a matrix in their steps.
  struct Group {
    Index cohort;
    const ScheduledPoint* entry;
  };

  Index column_of(Place place) const {
    return (1 + place.point) * designs_.replicates() + place.replicate;
  }
  Place place_of(Index column) const {
    return {column % designs_.replicates(), column / designs_.replicates() - 1};
  }
  ModelId id_of(Place place) const { return {designs_.split_of(place.replicate), place.point}; }
  Fits& fits_of(Place place) const { return fits_[designs_.target_of(place.replicate)]; }
  Fit& fit_of(Place place) const { return fits_of(place).fit(path_, id_of(place)); }
  bool leads_folds(const Cohort& cohort) const {
    return designs_.split_of(cohort.leader) == problem_.partition.full_fit();
  }
  bool has_hessians() const { return hessians_.size() > 0; }
  /// `coarse` is a place in the schedule's first level.
  Index hessian_of(Index coarse, Index cohort) const {
    return coarse * std::ssize(cohorts_) + cohort;
  }

  std::vector<Group> each_cohort(std::span<const ScheduledPoint> entries) const {
    std::vector<Group> groups;
    for (const ScheduledPoint& entry : entries) {
      for (Index k = 0; k < std::ssize(cohorts_); ++k) groups.push_back({k, &entry});
    }
    return groups;
  }

  void read(Place place, double* vector) const {
    objective_.read(fits_of(place), id_of(place).split, path_.first_point + place.point, vector,
                    designs_.target_of(place.replicate));
  }

  /// Puts the models of an earlier attempt in the store.
  void read_resumed() {
    std::vector<double> vector(objective_.size());
    for (Index column = column_of({0, 0}); column < std::ssize(is_resumed_); ++column) {
      const Place place = place_of(column);
      if (!is_finished(problem_, fits_of(place), path_, id_of(place))) continue;
      is_resumed_[column] = true;
      read(place, vector.data());
      store_.upload_guesses(vector, column);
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
        const Place place = place_of(first + k);
        objective_.write(&vectors[k * objective_.size()], id_of(place), fits_of(place),
                         designs_.target_of(place.replicate));
        fit_of(place).stage = Stage::formed;
        if (objective_.precision() == Precision::float32) allow_for_float32(place);
      }
    }
  }

  /// Adds what rounding could hide to the certificate.
  void allow_for_float32(Place place) {
    const Scaling& scaling = objective_.scaling(place.replicate);
    const double sd = problem_.traits().standardises_target ? scaling.target_sd() : 1;
    const ModelId id = id_of(place);
    double allowance = 0;
    for (Index k = 0; k < objective_.outputs(); ++k) {
      allowance =
          std::max(allowance, float32_allowance(scaling, sd, fits_of(place).beta(path_, id, k)));
    }
    const NullModel& null = designs_[designs_.target_of(place.replicate)].null_model(id.split);
    fit_of(place).kkt += allowance * std::max(null.curvature, 1.0);
  }

  /// The fit to all rows has seen a fold's held-out rows. A fold that starts from it must undo
  /// that before it settles, which is slow where the objective is flat. So it starts there only
  /// if the penalty bounds that part (by terms * tolerance / lambda in a prediction), or if there
  /// are many rows a term and they are far from being fitted exactly.
  bool may_seed_followers(const Cohort& cohort, Index point) const {
    constexpr double kMaxLeak = 0.01;
    constexpr Index kRowsPerTerm = 20;
    constexpr double kMinScoreLeft = 0.2;
    const Index full_fit = problem_.partition.full_fit();
    if (!leads_folds(cohort)) return false;
    const Index design = designs_.target_of(cohort.leader);
    const Scaling& scaling = objective_.scaling(cohort.leader);
    double leak = 0;
    for (Index j = 0; j < path_.terms; ++j) {
      if (scaling.sd[j] == 0) continue;
      const double weight = scaling.ridge_weight(path_, j) + scaling.lasso_weight(path_, j);
      leak += tolerance_ / (path_.lambdas[point] * weight);
    }
    return leak <= kMaxLeak ||
           (problem_.rows() >= kRowsPerTerm * objective_.outputs() * path_.terms &&
            fits_[design].fit(path_, {full_fit, point}).train_score >=
                kMinScoreLeft * designs_[design].null_model(full_fit).score);
  }

  /// With a `seed`, a coarse point starts from that replicate's model.
  Job job(const ScheduledPoint& entry, Index replicate, std::optional<Index> seed = {}) const {
    const Index column = column_of({replicate, entry.point});
    const double lambda = path_.lambdas[entry.point];
    if (is_resumed_[column]) return {column, replicate, lambda, store_.from_guess(column)};
    Stencil start = has_start_ && entry.start.empty() ? store_.from_guess(replicate) : Stencil{};
    for (const Node& node : entry.start) {
      start.column[start.nodes] = column_of({replicate, node.point});
      start.weight[start.nodes++] = node.weight;
    }
    const Design& design = designs_[designs_.target_of(replicate)];
    if (seed && !design.lacks_class(designs_.split_of(replicate)))
      start = store_.from_guess(column_of({*seed, entry.point}));
    return {column, replicate, lambda, start, may_start_converged(entry, replicate)};
  }

  /// Each level starts far closer to its optimum than the last. So if a near neighbour took few
  /// passes, this start may already meet the tolerance.
  bool may_start_converged(const ScheduledPoint& entry, Index replicate) const {
    constexpr Index kFewPasses = 2;
    return std::ranges::any_of(entry.start, [&](const Node& node) {
      return node.weight > StartModels::kMinNearWeight &&
             passes_[column_of({replicate, node.point})] <= kFewPasses;
    });
  }

  void finish(std::span<const ModelState> states) {
    for (const ModelState& state : states) {
      const Place place = place_of(state.column);
      record(objective_, place.replicate, state.at, fit_of(place));
      fit_of(place).stage = Stage::open;
      is_unwritten_[state.column] = true;
      passes_[state.column] = state.passes;
      if (state.at.is_provisional)
        unmeasured_[designs_.target_of(place.replicate)].push_back(id_of(place));
    }
    problem_.tracker.finish_models(std::ssize(states));
  }

  /// Solves the leaders at the coarse points, from the null model, and keeps their Hessians.
  void solve_coarse_leaders() {
    std::vector<Job> jobs;
    for (const auto& [cohort, entry] : each_cohort(schedule_[0]))
      jobs.push_back(job(*entry, cohorts_[cohort].leader));
    if (!has_hessians()) {
      return finish(
          solve_patiently(objective_, store_, jobs, nullptr, tolerance_, options_.max_iterations));
    }
    Descent descent(objective_, store_, jobs, steps_, tolerance_);
    if (std::ranges::any_of(jobs, [&](const Job& own) { return is_resumed_[own.column]; })) {
      measure_own_hessians(objective_, descent, jobs, hessians_.all());
    } else {
      share_null_hessians(descent, jobs);
    }
    run_newton(objective_, descent, jobs, hessians_.all(), options_.max_iterations);
    finish(descent.finish());
  }

  /// Followers that may start from their leader go in one batch. At the other coarse points, each
  /// starts from its own model at the point before.
  void solve_coarse_followers() {
    const std::span<const ScheduledPoint> coarse_points = schedule_[0];
    const auto rest = std::ranges::find_if_not(coarse_points, [&](const ScheduledPoint& entry) {
      return std::ranges::all_of(
          cohorts_, [&](const Cohort& cohort) { return may_seed_followers(cohort, entry.point); });
    });
    solve_level({coarse_points.begin(), rest}, false);
    for (auto coarse = rest; coarse != coarse_points.end(); ++coarse) {
      ScheduledPoint entry = *coarse;
      if (coarse != coarse_points.begin()) entry.start = {{std::prev(coarse)->point, 1}};
      solve_level({&entry, 1}, false);
    }
  }

  /// A leader's models all start from one point, so they start with one Hessian.
  void share_null_hessians(const Descent& descent, std::span<const Job> jobs) {
    Backend& backend = problem_.backend;
    const Index entries = hessians_.all().stride;
    const Index measured = std::ssize(cohorts_);
    measure_own_hessians(objective_, descent, jobs.first(measured), hessians_.all());
    std::vector<Index> sources = sequence(std::ssize(jobs) - measured);
    for (Index& source : sources) source %= measured;
    const Buffer<Index> picks(backend, sources);
    const Mat flat{hessians_.data(), entries, std::ssize(jobs), entries};
    backend.launch(PickColumns<double>{flat, picks.data(), flat.columns(measured, picks.size())},
                   picks.size(), entries);
  }

  void solve_level(std::span<const ScheduledPoint> level, bool with_leaders) {
    const Index members = std::ssize(cohorts_[0].followers) + (with_leaders ? 1 : 0);
    if (members == 0) return;
    const Index factor =
        has_hessians() ? step_method(objective_).footprint(hessians_.view().rows) : 0;
    const Index each = members * Descent::footprint(objective_) + factor;
    const Index most = path_batch_bytes(problem_, path_);
    const Index bytes = 2 * factor > each ? std::min(most, useful_bytes(problem_, each)) : most;
    const std::vector<Group> groups = each_cohort(level);
    for (const auto some : in_batches(std::span(groups), bytes, each))
      solve_groups(some, with_leaders);
  }

  /// Folds blend the Hessians on either side of their point. A shuffle's Hessian owes much to
  /// chance once it overfits, so for other shuffles it is averaged with that at the top of the
  /// path.
  FactorRecipe recipe_for(Index cohort, const ScheduledPoint& entry) const {
    const bool is_of_folds = leads_folds(cohorts_[cohort]);
    return {hessian_of(entry.coarse_above, cohort),
            hessian_of(is_of_folds ? entry.coarse_below : 0, cohort),
            is_of_folds ? entry.below_share : 0.5, cohorts_[cohort].leader,
            path_.lambdas[entry.point]};
  }

  void solve_groups(std::span<const Group> groups, bool with_leaders) {
    std::vector<Job> jobs;
    std::vector<FactorRecipe> recipes;
    for (const auto& [number, entry] : groups) {
      const Cohort& cohort = cohorts_[number];
      const bool is_seeded = entry->start.empty() && may_seed_followers(cohort, entry->point);
      std::vector<Job> own;
      for (const Index follower : cohort.followers)
        own.push_back(
            job(*entry, follower, is_seeded ? std::optional(cohort.leader) : std::nullopt));
      if (with_leaders) own.push_back(job(*entry, cohort.leader));
      if (std::ranges::all_of(own, [&](const Job& one) { return is_resumed_[one.column]; })) {
        problem_.tracker.finish_models(std::ssize(own));
        continue;
      }
      jobs.insert(jobs.end(), own.begin(), own.end());
      recipes.push_back(recipe_for(number, *entry));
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
  const Designs& designs_;
  const Problem& problem_;
  const Options& options_;
  const GridPath& path_;
  double tolerance_;
  std::span<Fits> fits_;
  std::vector<Cohort> cohorts_;
  Schedule schedule_;
  Store store_;
  Steps steps_;
  /// These three have an entry for each column of the store.
  std::vector<Index> passes_;
  std::vector<bool> is_resumed_;
  std::vector<bool> is_unwritten_;
  std::vector<std::vector<ModelId>> unmeasured_;
  bool has_start_ = false;
  /// One for each cohort at each coarse point, or none.
  Matrices hessians_;
};

/// Finishes in float64 the models that rounding leaves short of the tolerance.
void settle_float32(const Design& design, const GridPath& path, Fits& fits) {
  const Problem& problem = design.problem();
  std::vector<ModelId> unsure;
  for (const ModelId id : all_models(problem, 0, path.points)) {
    const Fit& fit = fits.fit(path, id);
    if (fit.stage == Stage::formed && !fit.is_solved(problem.tolerance())) unsure.push_back(id);
  }
  certify_on_rows(design, path, unsure, fits);
}

/// The checks of a path's models at lambda 0.
void examine_unpenalised(const Design& design, const GridPath& path, Fits& fits) {
  const Problem& problem = design.problem();
  const PhaseScope phase(problem.tracker, "unpenalised");
  Objective objective(design, path, Reads::many);
  if (!path.penalty.has_bounds() && own_hessian_order(objective) > 0 &&
      affords_grams(problem, path.terms)) {
    minimise_norms(objective, fits);
  }
  if (problem.traits().may_separate()) find_separation(objective, fits);
}

void solve_together(const Designs& designs, const GridPath& path, std::span<const Fits> starts,
                    std::span<Fits> fits) {
  // Below this, float32 gradients are mostly rounding.
  constexpr double kMinFloat32Tolerance = 5e-6;
  const Problem& problem = designs.problem();
  const Float32Passes float32 = plan_float32_passes(designs, problem.options.precision);
  const bool is_float32 = float32 == Float32Passes::all;
  std::vector<std::vector<ModelId>> unmeasured;
  {
    Objective objective(designs, path, Reads::many, float32);
    const double tolerance =
        is_float32 ? std::max(problem.tolerance() / 2, kMinFloat32Tolerance) : problem.tolerance();
    PathSolver solver(objective, tolerance, fits);
    if (!starts.empty()) solver.start_from(starts);
    unmeasured = solver.solve();
  }
  for (Index k = 0; k < designs.size(); ++k) {
    if (!unmeasured[k].empty()) {
      Objective objective(designs[k], path, Reads::few);
      measure_on_rows(objective, unmeasured[k], fits[k]);
    }
    if (is_float32) settle_float32(designs[k], path, fits[k]);
    if (path.has_unpenalised_point()) examine_unpenalised(designs[k], path, fits[k]);
  }
}

}  // namespace

void solve_iteratively(const Designs& designs, const GridPath& path, std::span<const Fits> starts,
                       std::span<Fits> fits) {
  // A design has two vectors for each model. At each coarse point it has a model at work, with a
  // Hessian and its factor.
  const Problem& problem = designs.problem();
  const Index size = problem.outputs() * (path.terms + 1);
  const Index order = size <= kSmallModel ? size : path.terms + 1;
  const Index each = 2 * size * (1 + path.points) * problem.splits() +
                     std::ssize(plan_schedule(path.lambdas, Stencil::kMaxNodes)[0]) *
                         (Descent::footprint(problem, path.terms) + 2 * order * order);
  const Index most = batch_size(problem.backend.tuning().batch_bytes, each, designs.size());
  for (const auto& [first, count] : in_batches(designs.size(), most)) {
    solve_together(designs.part(first, count), path,
                   starts.empty() ? starts : starts.subspan(first, count),
                   fits.subspan(first, count));
  }
}

}  // namespace glmsweep::detail
