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

/// The points that are solved together, as their first and their count. With L1, a batch goes down
/// to one share of its first lambda, or to a lower one while its products have few columns.
std::vector<std::pair<Index, Index>> plan_batches(const Problem& problem, const GridPath& path,
                                                  Index splits) {
  constexpr double kUsualFall = 0.92;
  constexpr double kMaxFall = 0.75;
  if (!path.penalty.selects_terms()) return in_batches(path.points, 1);
  const Tuning& tuning = problem.backend.tuning();
  const Index most =
      batch_size(tuning.batch_bytes, splits * Descent::footprint(problem, path.terms), path.points);
  std::vector<std::pair<Index, Index>> batches;
  for (Index point = 0; point < path.points; ++point) {
    if (!batches.empty()) {
      auto& [first, count] = batches.back();
      const bool is_narrow = count * splits * problem.outputs() < tuning.full_columns;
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

/// The store has a column for each split in each of its places. The first places hold the nodes
/// from which starts are extrapolated, and the others hold a batch's points.
class Continuation {
 public:
  Continuation(const Design& design, const GridPath& path, Index first_split, Index splits,
               bool has_blocks, Fits& fits)
      : problem_(design.problem()),
        path_(path),
        first_split_(first_split),
        splits_(splits),
        fits_(fits),
        // An L1 path has kinks, which a higher order would only magnify.
        max_nodes_(path.penalty.selects_terms() ? 2 : 4),
        positions_(positions_of(path.lambdas)),
        batches_(plan_batches(problem_, path, splits)),
        set_(design, path,
             splits * (max_nodes_ + std::ranges::max(batches_, {}, &Points::second).second)),
        nodes_(splits) {
    if (has_blocks) blocks_.emplace(set_.objective(), first_split, splits);
  }

  bool solve(const Fits* start, Index max_steps) {
    for (const auto& [first, count] : batches_) {
      if (std::exchange(inner_steps_, 0) > max_steps) return false;
      std::vector<Job> jobs = open_jobs(first, count);
      if (!jobs.empty()) {
        if (!has_started_) start_from(start, first);
        choose_set(first, count);
        for (Job& job : jobs) job.start = start_of(job, first);
        for (std::vector<Job> open = jobs; !open.empty();) open = solve_on_set(open, first);
        for (const Job& job : jobs) finish(job, first);
        add_nodes(jobs, first);
      }
      problem_.tracker.finish_models(count * splits_);
    }
    return true;
  }

 private:
  using Points = std::pair<Index, Index>;

  Index column_of(Index place, Index split) const { return place * splits_ + split - first_split_; }
  ModelId id_of(const Job& job, Index first) const {
    return {job.replicate, first + job.column / splits_ - max_nodes_};
  }

  /// The models of a batch that no earlier attempt has finished, split after split.
  std::vector<Job> open_jobs(Index first, Index count) const {
    std::vector<Job> jobs;
    for (Index split = first_split_; split < first_split_ + splits_; ++split) {
      for (Index point = first; point < first + count; ++point) {
        if (is_finished(problem_, fits_, path_, {split, point}, last_stage(split))) continue;
        jobs.push_back(
            {column_of(max_nodes_ + point - first, split), split, path_.lambdas[point], {}, false});
      }
    }
    return jobs;
  }
  Stage last_stage(Index split) const { return fits_.holds(split) ? Stage::formed : Stage::scored; }

  /// Each split starts from its model before point `first` if that is at hand, in the first place.
  void start_from(const Fits* start, Index first) {
    has_started_ = true;
    const Objective& whole = set_.whole();
    std::vector<double> vectors(splits_ * whole.size());
    for (Index k = 0; k < splits_; ++k) {
      const Index split = first_split_ + k;
      double* vector = &vectors[k * whole.size()];
      if (first > 0 && is_finished(problem_, fits_, path_, {split, first - 1})) {
        whole.read(fits_, {split, first - 1}, vector);
        nodes_[k].push_back(first - 1);
      } else if (start != nullptr) {
        whole.read(*start, split, 0, vector);
      }
      has_first_vector_.push_back(!nodes_[k].empty() || start != nullptr);
    }
    set_.start(vectors);
    screened_lambda_ = path_.lambdas[std::max<Index>(first - 1, 0)];
    if (set_.has_all_terms()) return;
    std::vector<Job> starts;
    for (Index k = 0; k < splits_; ++k)
      starts.push_back({k, first_split_ + k, screened_lambda_, {}});
    set_.screen(starts);
  }

  /// The strong rule keeps the terms whose gradient is above the coming lambda. Gradients shrink
  /// with lambda, and all splits lend each other their terms, so a root of that ratio is enough.
  void choose_set(Index first, Index count) {
    const double last = path_.lambdas[first + count - 1];
    set_.renew(std::min(std::sqrt(last / std::exchange(screened_lambda_, last)), kNearlySelected));
  }

  /// The node that a split added n-th is in place n % max_nodes_.
  Stencil start_of(const Job& job, Index first) const {
    const Index k = job.replicate - first_split_;
    const std::span<const Index> nodes = nodes_[k];
    if (nodes.empty()) return has_first_vector_[k] ? set_.store().from_guess(k) : Stencil{};
    const auto kept = nodes.last(std::min<size_t>(nodes.size(), max_nodes_));
    Stencil start;
    for (const Node& node : extrapolate(positions_, kept, id_of(job, first).point)) {
      const Index added = std::ranges::lower_bound(nodes, node.point) - nodes.begin();
      start.column[start.nodes] = column_of(added % max_nodes_, job.replicate);
      start.weight[start.nodes++] = node.weight;
    }
    return start;
  }

  /// Returns the jobs that lacked a term, which the set then has.
  std::vector<Job> solve_on_set(std::span<const Job> jobs, Index first) {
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
        const ModelId id = id_of({state.column, state.replicate, state.lambda, {}}, first);
        fits_.fit(path_, id) = {};
        record(objective, id, state.at, fits_);
        needs_pass |= state.at.is_provisional;
      }
      inner_steps_ += rule.inner_steps();
    }
    if (!needs_pass) return {};

    std::vector<Job> lacking;
    const std::vector<WorkingSet::Screened> screened = set_.screen(jobs);
    for (size_t k = 0; k < jobs.size(); ++k) {
      const ModelId id = id_of(jobs[k], first);
      Fit& fit = fits_.fit(path_, id);
      // With no term lacking, what was found on the set holds for all terms.
      const bool has_settled_on_set = fit.is_settled && !screened[k].lacks_terms;
      record(set_.whole(), id, screened[k].at, fits_);
      fit.is_settled |= has_settled_on_set;
      if (!screened[k].lacks_terms || fit.is_solved(tolerance)) continue;
      lacking.push_back(jobs[k]);
      lacking.back().start = set_.store().from_guess(jobs[k].column);
    }
    if (!lacking.empty()) set_.grow(kNearlySelected);
    return lacking;
  }

  void finish(const Job& job, Index first) {
    const ModelId id = id_of(job, first);
    if (fits_.holds(id.split)) set_.whole().write(set_.download(job.column).data(), id, fits_);
    fits_.fit(path_, id).stage = last_stage(id.split);
  }

  /// Each split's last model becomes a node, in place of its oldest.
  void add_nodes(std::span<const Job> jobs, Index first) {
    const Mat guesses = set_.store().guesses();
    std::vector<bool> is_added(splits_);
    for (auto job = jobs.rbegin(); job != jobs.rend(); ++job) {
      const Index k = job->replicate - first_split_;
      if (is_added[k]) continue;
      is_added[k] = true;
      const Index column = column_of(std::ssize(nodes_[k]) % max_nodes_, job->replicate);
      problem_.backend.launch(
          SumParts<double>{{guesses.columns(job->column, 1)}, 0, guesses.columns(column, 1)});
      nodes_[k].push_back(id_of(*job, first).point);
    }
  }

  /// Terms this close to being selected join a set in any case.
  static constexpr double kNearlySelected = 0.95;

  const Problem& problem_;
  const GridPath& path_;
  Index first_split_;
  Index splits_;
  Fits& fits_;
  Index max_nodes_;
  std::vector<double> positions_;
  std::vector<Points> batches_;
  WorkingSet set_;
  std::optional<ClassBlocks> blocks_;
  /// For each split: the points that have been nodes, and whether it has a start before the first.
  std::vector<std::vector<Index>> nodes_;
  std::vector<bool> has_first_vector_;
  bool has_started_ = false;
  /// Of the last batch.
  Index inner_steps_ = 0;
  /// That of the last models whose KKT ratios the set has.
  double screened_lambda_ = 0;
};

}  // namespace

bool solve_by_continuation(const Design& design, const GridPath& path, const Fits* start,
                           Fits& fits, Index max_steps) {
  const Problem& problem = design.problem();
  if (path.penalty.selects_terms()) problem.tracker.use_method("working-set");
  problem.tracker.use_method("newton-cg");
  const Index room = HessianProducts::curvature_room(problem);
  const Index of_blocks = ClassBlocks::footprint(problem, path.terms);
  const bool has_blocks = path.penalty.is_quadratic() && of_blocks <= room;
  Index most = batch_size(problem.backend.tuning().batch_bytes,
                          Descent::footprint(problem, path.terms), problem.splits());
  if (has_blocks) most = std::min(most, room / of_blocks);
  for (const auto& [first, count] : in_batches(problem.splits(), most)) {
    if (!Continuation(design, path, first, count, has_blocks, fits).solve(start, max_steps))
      return false;
  }
  return true;
}

}  // namespace glmsweep::detail
