#include "host/solvers/continuation/continuation.hpp"

#include <algorithm>
#include <utility>

#include "host/solvers/continuation/class_blocks.hpp"
#include "host/solvers/continuation/working_set.hpp"
#include "host/solvers/core/saved_models.hpp"
#include "host/solvers/iterative/newton.hpp"
#include "host/solvers/iterative/schedule.hpp"

namespace glmsweep::detail {
namespace {

/// The doubles of a model at work. A working set of a sparse matrix is far smaller than its terms.
Index model_footprint(const Problem& problem, const GridPath& path) {
  constexpr Index kTermsPerRow = 4;
  const bool is_few = problem.matrix.is_sparse() && path.penalty.selects_terms();
  return Descent::footprint(
      problem, is_few ? std::min(path.terms, kTermsPerRow * problem.rows()) : path.terms);
}

/// The points that are solved together, as their first and their count. With L1, a batch goes down
/// to one share of its first lambda, or to a lower one while its products have few columns.
std::vector<std::pair<Index, Index>> plan_batches(const Problem& problem, const GridPath& path,
                                                  Index replicates) {
  constexpr double kUsualFall = 0.92;
  constexpr double kMaxFall = 0.75;
  if (!path.penalty.selects_terms()) return in_batches(path.points, 1);
  const Tuning& tuning = problem.backend.tuning();
  const Index most =
      batch_size(tuning.batch_bytes, replicates * model_footprint(problem, path), path.points);
  std::vector<std::pair<Index, Index>> batches;
  for (Index point = 0; point < path.points; ++point) {
    if (!batches.empty()) {
      auto& [first, count] = batches.back();
      const bool is_narrow = count * replicates * problem.outputs() < tuning.full_columns;
      if (count < most &&
          path.lambdas[point] >= (is_narrow ? kMaxFall : kUsualFall) * path.lambdas[first]) {
        ++count;
        continue;
      }
    }
    batches.emplace_back(point, 1);
  }
  return batches;
}

/// The store has a column for each replicate in each of its places. The first places hold the nodes
/// from which starts are extrapolated, and the others hold a batch's points.
class Continuation {
 public:
  /// For `count` replicates from `first`.
  Continuation(const Designs& designs, const GridPath& path, Index first, Index count,
               bool has_blocks, std::span<Fits> fits)
      : designs_(designs),
        problem_(designs.problem()),
        path_(path),
        first_(first),
        count_(count),
        fits_(fits),
        // An L1 path has kinks, which a higher order would only magnify.
        max_nodes_(path.penalty.selects_terms() ? 2 : 4),
        positions_(positions_of(path.lambdas)),
        batches_(plan_batches(problem_, path, count)),
        set_(designs, path,
             count * (max_nodes_ + std::ranges::max(batches_, {}, &Points::second).second)),
        nodes_(count) {
    if (has_blocks) blocks_.emplace(set_.objective(), first, count);
  }

  bool solve(std::span<const Fits> starts, Index max_steps) {
    for (const auto& [first, count] : batches_) {
      if (std::exchange(inner_steps_, 0) > max_steps) return false;
      first_point_ = first;
      std::vector<Job> jobs = open_jobs(count);
      if (!jobs.empty()) {
        if (has_first_vector_.empty()) start_from(starts);
        choose_set(path_.lambdas[first + count - 1]);
        for (Job& job : jobs) job.start = start_of(job);
        for (std::vector<Job> open = jobs; !open.empty();) open = solve_on_set(open);
        for (const Job& job : jobs) finish(job);
        add_nodes(jobs);
      }
      problem_.tracker.finish_models(count * count_);
    }
    return true;
  }

 private:
  using Points = std::pair<Index, Index>;

  /// Terms this close to being selected join a set in any case.
  static constexpr double kNearlySelected = 0.95;

  /// The KKT ratio above which a group is as near to being selected as a term with this one. A
  /// group's ratio is a root mean square, which varies far less from one group to the next.
  double threshold(double of_term) const {
    return path_.penalty.has_groups() ? std::cbrt(of_term) : of_term;
  }

  Index column_of(Index place, Index replicate) const {
    return place * count_ + replicate - first_;
  }
  ModelId id_of(const Job& job) const {
    return {designs_.split_of(job.replicate), first_point_ + job.column / count_ - max_nodes_};
  }
  Fits& fits_of(Index replicate) const { return fits_[designs_.target_of(replicate)]; }
  Stage last_stage(Index replicate) const {
    return fits_of(replicate).has_models(designs_.split_of(replicate)) ? Stage::formed
                                                                       : Stage::scored;
  }
  bool has_reached(Index replicate, Index point, Stage stage) const {
    return is_finished(problem_, fits_of(replicate), path_, {designs_.split_of(replicate), point},
                       stage);
  }

  /// The models of the batch that nothing earlier has finished, replicate after replicate.
  std::vector<Job> open_jobs(Index points) const {
    std::vector<Job> jobs;
    for (Index replicate = first_; replicate < first_ + count_; ++replicate) {
      for (Index k = 0; k < points; ++k) {
        if (has_reached(replicate, first_point_ + k, last_stage(replicate))) continue;
        jobs.push_back({column_of(max_nodes_ + k, replicate),
                        replicate,
                        path_.lambdas[first_point_ + k],
                        {},
                        false});
      }
    }
    return jobs;
  }

  /// Each replicate starts from its model before the batch if that is at hand, in the first place.
  void start_from(std::span<const Fits> starts) {
    const Objective& whole = set_.whole();
    const Index before = first_point_ - 1;
    std::vector<double> vectors(count_ * whole.size());
    for (Index k = 0; k < count_; ++k) {
      const Index target = designs_.target_of(first_ + k);
      const Index split = designs_.split_of(first_ + k);
      double* vector = &vectors[k * whole.size()];
      if (before >= 0 && has_reached(first_ + k, before, Stage::formed)) {
        whole.read(fits_[target], split, path_.first_point + before, vector, target);
        nodes_[k].push_back(before);
      } else if (!starts.empty()) {
        whole.read(starts[target], split, 0, vector, target);
      }
      has_first_vector_.push_back(!nodes_[k].empty() || !starts.empty());
    }
    set_.start(vectors);
    screened_lambda_ = path_.lambdas[std::max<Index>(before, 0)];
    if (set_.has_all_terms()) return;
    std::vector<Job> jobs;
    for (Index k = 0; k < count_; ++k) jobs.push_back({k, first_ + k, screened_lambda_, {}});
    set_.screen(jobs);
  }

  /// The strong rule keeps the terms whose gradient is above the coming lambda. Gradients shrink
  /// with lambda, and all replicates lend each other their terms, so a root of that ratio is
  /// enough.
  void choose_set(double last_lambda) {
    const double fall = last_lambda / std::exchange(screened_lambda_, last_lambda);
    set_.renew(threshold(std::min(std::sqrt(fall), kNearlySelected)));
  }

  /// The node that a replicate added n-th is in place n % max_nodes_.
  Stencil start_of(const Job& job) const {
    const Index k = job.replicate - first_;
    const std::span<const Index> nodes = nodes_[k];
    if (nodes.empty()) return has_first_vector_[k] ? set_.store().from_guess(k) : Stencil{};
    const auto kept = nodes.last(std::min<size_t>(nodes.size(), max_nodes_));
    Stencil start;
    for (const Node& node : extrapolate(positions_, kept, id_of(job).point)) {
      const Index added = std::ranges::lower_bound(nodes, node.point) - nodes.begin();
      start.column[start.nodes] = column_of(added % max_nodes_, job.replicate);
      start.weight[start.nodes++] = node.weight;
    }
    return start;
  }

  /// Returns the jobs that lacked a term, which the set then has.
  std::vector<Job> solve_on_set(std::span<const Job> jobs) {
    // The pass over all terms will round differently.
    constexpr double kMargin = 0.9;
    const double tolerance = problem_.tolerance();
    Objective& objective = set_.objective();
    bool needs_pass = !set_.has_all_terms();
    {
      NewtonCg rule(objective, jobs, blocks_ ? &*blocks_ : nullptr);
      for (const ModelState& state :
           solve_patiently(objective, set_.store(), jobs, &rule, kMargin * tolerance,
                           problem_.options.max_iterations)) {
        const ModelId id = id_of({state.column, state.replicate, state.lambda, {}});
        Fit& fit = fits_of(state.replicate).fit(path_, id) = {};
        record(objective, state.replicate, state.at, fit);
        needs_pass |= state.at.is_provisional;
      }
      inner_steps_ += rule.inner_steps();
    }
    if (!needs_pass) return {};

    std::vector<Job> lacking;
    const std::vector<WorkingSet::Screened> screened = set_.screen(jobs);
    for (size_t k = 0; k < jobs.size(); ++k) {
      Fit& fit = fits_of(jobs[k].replicate).fit(path_, id_of(jobs[k]));
      // With no term lacking, what was found on the set holds for all terms.
      const bool has_settled_on_set = fit.is_settled && !screened[k].lacks_terms;
      record(set_.whole(), jobs[k].replicate, screened[k].at, fit);
      fit.is_settled |= has_settled_on_set;
      if (!screened[k].lacks_terms || fit.is_solved(tolerance)) continue;
      lacking.push_back(jobs[k]);
      lacking.back().start = set_.store().from_guess(jobs[k].column);
    }
    if (!lacking.empty()) set_.grow(threshold(kNearlySelected));
    return lacking;
  }

  void finish(const Job& job) {
    Fits& fits = fits_of(job.replicate);
    const Stage stage = last_stage(job.replicate);
    if (stage == Stage::formed)
      set_.write(job.column, id_of(job), fits, designs_.target_of(job.replicate));
    fits.fit(path_, id_of(job)).stage = stage;
  }

  /// Each replicate's last model becomes a node, in place of its oldest.
  void add_nodes(std::span<const Job> jobs) {
    const Mat guesses = set_.store().guesses();
    std::vector<bool> is_added(count_);
    for (auto job = jobs.rbegin(); job != jobs.rend(); ++job) {
      const Index k = job->replicate - first_;
      if (is_added[k]) continue;
      is_added[k] = true;
      const Index column = column_of(std::ssize(nodes_[k]) % max_nodes_, job->replicate);
      problem_.backend.launch(
          SumParts<double>{{guesses.columns(job->column, 1)}, 0, guesses.columns(column, 1)});
      nodes_[k].push_back(id_of(*job).point);
    }
  }

  const Designs& designs_;
  const Problem& problem_;
  const GridPath& path_;
  Index first_;
  Index count_;
  std::span<Fits> fits_;
  Index max_nodes_;
  std::vector<double> positions_;
  std::vector<Points> batches_;
  WorkingSet set_;
  std::optional<ClassBlocks> blocks_;
  /// For each replicate: the points that have been nodes, and whether it has a start before those.
  std::vector<std::vector<Index>> nodes_;
  std::vector<bool> has_first_vector_;
  /// These two are of the batch in hand.
  Index first_point_ = 0;
  Index inner_steps_ = 0;
  /// That of the last models whose KKT ratios the set has.
  double screened_lambda_ = 0;
};

}  // namespace

bool solve_by_continuation(const Designs& designs, const GridPath& path,
                           std::span<const Fits> starts, std::span<Fits> fits, Index max_steps) {
  const Problem& problem = designs.problem();
  if (path.penalty.selects_terms()) problem.tracker.use_method("working-set");
  problem.tracker.use_method("newton-cg");
  const Index room = HessianProducts::curvature_room(problem);
  const Index of_blocks = ClassBlocks::footprint(problem, path.terms);
  // Beyond this many terms, inverting the blocks costs more than they save.
  constexpr Index kMaxBlockTerms = 2048;
  const bool has_blocks = path.penalty.is_quadratic() && !problem.matrix.is_sparse() &&
                          path.terms <= kMaxBlockTerms && of_blocks <= room;
  Index most = batch_size(problem.backend.tuning().batch_bytes, model_footprint(problem, path),
                          designs.replicates());
  if (has_blocks) most = std::min(most, room / of_blocks);
  for (const auto& [first, count] : in_batches(designs.replicates(), most)) {
    if (!Continuation(designs, path, first, count, has_blocks, fits).solve(starts, max_steps))
      return false;
  }
  return true;
}

}  // namespace glmsweep::detail
