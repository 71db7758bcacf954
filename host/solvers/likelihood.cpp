#include "host/solvers/likelihood.hpp"

#include <algorithm>

#include "host/plan/ladder.hpp"
#include "host/plan/memory.hpp"
#include "host/solvers/minimum_norm.hpp"
#include "host/solvers/newton.hpp"
#include "host/solvers/separation.hpp"

namespace glmsweep::detail {
namespace {

class PathSolver {
 public:
  PathSolver(Objective& objective, const GridPath& path, Fits& fits)
      : objective_(objective),
        problem_(objective.problem()),
        options_(problem_.options),
        path_(path),
        fits_(fits),
        ladder_(plan_ladder(path.lambdas, Stencil::kMostNodes)),
        store_(objective, path.points * problem_.splits()),
        steps_(options_.solver == Solver::gradient_descent ? Descent::Steps::accelerated
                                                           : Descent::Steps::quasi_newton) {
    const Index anchors = std::ssize(ladder_[0]);
    if (steps_ == Descent::Steps::quasi_newton && affords_hessians(problem_, path.terms) &&
        newton_batch_size(objective, anchors) * 4 >= anchors) {
      hessians_ = Matrices(problem_.backend, objective.size(), objective.size(), anchors);
    }
  }

  void solve() {
    problem_.tally.use_method(steps_ == Descent::Steps::accelerated ? "gd"
                              : has_hessians()                      ? "quasi-newton"
                                                                    : "lbfgs");
    solve_anchors();
    solve_folds_at_anchors();
    for (const auto& level : std::span(ladder_).subspan(1)) solve_level(level, problem_.splits());

    const std::vector<double> vectors = store_.download_certified();
    for (Index column = 0; column < store_.certified().cols; ++column) {
      objective_.to_data_units(&vectors[column * objective_.size()],
                               fits_.beta(path_, id_of(column)));
    }
    problem_.tally.end_phase("passes");
  }

 private:
  bool has_hessians() const { return hessians_.size() > 0; }
  Index column_of(Index point, Index split) const { return point * problem_.splits() + split; }
  ModelId id_of(Index column) const {
    return {column % problem_.splits(), column / problem_.splits()};
  }

  /// The fit to all rows has seen a fold's held-out rows. A fold that starts from it keeps whatever
  /// of that its certificate cannot see, which would flatter its score. So it may start there only
  /// if the penalty bounds that part (by terms * tolerance / lambda in a prediction), or if there
  /// are many rows a term and they are far from being fitted exactly.
  bool may_seed_folds(Index point) const {
    constexpr double kMostLeak = 0.01;
    constexpr Index kRowsPerTerm = 20;
    constexpr double kLeastScoreLeft = 0.2;
    const Index full_fit = problem_.partition.full_fit();
    const Scaling& scaling = objective_.scaling(full_fit);
    double leak = 0;
    for (Index j = 0; j < path_.terms; ++j) {
      if (scaling.unit[j] > 0)
        leak += options_.tolerance / (path_.lambdas[point] * scaling.penalty[j]);
    }
    return leak <= kMostLeak || (problem_.source.rows() >= kRowsPerTerm * path_.terms &&
                                 fits_.fit(path_, {full_fit, point}).train_score >=
                                     kLeastScoreLeft * null_model(problem_, scaling).score);
  }

  Job job(const Rung& rung, Index split) const {
    const Index full_fit = problem_.partition.full_fit();
    Stencil start;
    for (const Node& node : rung.start) {
      start.column[start.nodes] = column_of(node.point, split);
      start.weight[start.nodes++] = node.weight;
    }
    if (rung.start.empty() && split != full_fit && may_seed_folds(rung.point)) {
      start = store_.from_guess(column_of(rung.point, full_fit));
    }
    return {column_of(rung.point, split), split, path_.lambdas[rung.point], start};
  }

  void finish(std::span<const ModelState> states) {
    for (const ModelState& state : states) {
      record(objective_, state, fits_.fit(path_, id_of(state.column)));
    }
    problem_.tally.finish_models(std::ssize(states));
  }

  /// The fits to all rows at the anchors, from the null model. It leaves their Hessians behind.
  void solve_anchors() {
    std::vector<Job> jobs;
    for (const Rung& rung : ladder_[0]) jobs.push_back(job(rung, problem_.partition.full_fit()));
    Descent descent(objective_, store_, jobs, steps_, options_.tolerance);
    if (has_hessians()) {
      share_null_hessian(descent, jobs);
      run_newton(objective_, descent, jobs, hessians_.all(), options_.max_iterations);
    } else {
      descent.run(nullptr, options_.max_iterations);
    }
    finish(descent.finish());
  }

  /// Those that may start from the fit to all rows go together; the others follow their own path.
  void solve_folds_at_anchors() {
    const Index folds = problem_.partition.full_fit();
    const std::span<const Rung> anchors = ladder_[0];
    const auto rest = std::ranges::find_if_not(
        anchors, [&](const Rung& rung) { return may_seed_folds(rung.point); });
    solve_level({anchors.begin(), rest}, folds);
    for (auto anchor = rest; anchor != anchors.end(); ++anchor) {
      Rung rung = *anchor;
      if (anchor != anchors.begin()) rung.start = {{std::prev(anchor)->point, 1}};
      solve_level({&rung, 1}, folds);
    }
  }

  void share_null_hessian(const Descent& descent, std::span<const Job> jobs) {
    Backend& backend = problem_.backend;
    const Index entries = objective_.size() * objective_.size();
    const Index copies = std::ssize(jobs) - 1;
    measure_own_hessians(objective_, descent, jobs.first(1), hessians_.all());
    const Buffer<Index> picks(backend, std::vector<Index>(copies, 0));
    const Mat flat{hessians_.data(), entries, 1 + copies, entries};
    backend.launch(PickColumns{flat, picks.data(), flat.columns(1, copies)}, copies, entries);
  }

  /// Solves the first `splits` splits at each rung.
  void solve_level(std::span<const Rung> level, Index splits) {
    if (splits == 0) return;
    const Index factor = has_hessians() ? objective_.size() * objective_.size() : 0;
    const Index most =
        batch_size(problem_.backend.tuning().batch_bytes,
                   splits * Descent::footprint(objective_) + factor, std::ssize(level));
    for (Index first = 0; first < std::ssize(level); first += most) {
      solve_rungs(level.subspan(first, std::min(most, std::ssize(level) - first)), splits);
    }
  }

  void solve_rungs(std::span<const Rung> rungs, Index splits) {
    std::vector<Job> jobs;
    std::vector<FactorRecipe> recipes;
    for (const Rung& rung : rungs) {
      for (Index split = 0; split < splits; ++split) jobs.push_back(job(rung, split));
      recipes.push_back({rung.anchor, rung.next_anchor, rung.next_share,
                         problem_.partition.full_fit(), path_.lambdas[rung.point]});
    }
    Descent descent(objective_, store_, jobs, steps_, options_.tolerance);
    if (!has_hessians()) {
      descent.run(nullptr, options_.max_iterations);
      return finish(descent.finish());
    }

    // A model that the shared preconditioner does not suit gets its own Hessians, once it has
    // spent about as much as one of them costs.
    const Index patience =
        std::min(std::clamp<Index>(objective_.terms() / 4, 16, 100), options_.max_iterations);
    Preconditioner shared(objective_, hessians_.all(), std::move(recipes));
    descent.run(&shared, patience);
    const std::vector<ModelState> states = descent.finish();
    std::vector<ModelState> finished;
    std::vector<Job> stragglers;
    for (Index slot = 0; slot < std::ssize(states); ++slot) {
      const ModelState& state = states[slot];
      if (descent.has_converged(slot) || patience == options_.max_iterations) {
        finished.push_back(state);
      } else {
        stragglers.push_back(
            {state.column, state.split, state.lambda, store_.from_certified(state.column)});
      }
    }
    finish(finished);
    solve_stragglers(stragglers, options_.max_iterations - patience);
  }

  void solve_stragglers(std::span<const Job> all, Index most_passes) {
    const Index most = newton_batch_size(objective_, std::ssize(all));
    for (Index first = 0; first < std::ssize(all); first += most) {
      problem_.tally.use_method("newton");
      const auto jobs = all.subspan(first, std::min(most, std::ssize(all) - first));
      finish(solve_by_newton(objective_, store_, jobs, options_.tolerance, most_passes));
    }
  }

  Objective& objective_;
  const Problem& problem_;
  const Options& options_;
  const GridPath& path_;
  Fits& fits_;
  Ladder ladder_;
  Store store_;
  Descent::Steps steps_;
  /// One for each anchor, or none.
  Matrices hessians_;
};

}  // namespace

bool affords_hessians(const Problem& problem, Index terms) {
  constexpr Index kAlwaysCheap = 512;
  constexpr Index kMostTerms = 4096;
  return terms <= kAlwaysCheap || terms <= std::min(kMostTerms, problem.source.rows());
}

void solve_iteratively(const Problem& problem, const Moments& moments,
                       std::span<const Scaling> scalings, std::span<const OutlyingTerm> outlying,
                       const GridPath& path, Fits& fits) {
  Objective objective(problem, scalings, path.terms, TileStream::Extra::cache, outlying);
  PathSolver(objective, path, fits).solve();
  if (!path.has_unpenalised_point()) return;

  const bool with_matrices = affords_hessians(problem, path.terms);
  if (with_matrices && moments.grams.size() > 0) {
    minimise_norms(objective, moments, SplitMoments(problem, moments, scalings), path, fits);
  }
  if (problem.family == Family::binomial) find_separation(objective, path, with_matrices, fits);
  problem.tally.end_phase("unpenalised");
}

}  // namespace glmsweep::detail
