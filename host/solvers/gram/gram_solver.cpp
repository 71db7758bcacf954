#include "host/solvers/gram/gram_solver.hpp"

#include <algorithm>
#include <set>

#include "host/solvers/core/saved_models.hpp"
#include "host/solvers/gram/ridge_qr.hpp"
#include "host/solvers/iterative/warm_start.hpp"

namespace glmsweep::detail {
namespace {

/// The models of one path and target that need the rows again.
struct FollowUp {
  std::vector<ModelId> to_solve;
  std::vector<ModelId> to_measure;
};

/// Decides whether a solve or a score from the moments has kept enough digits.
class Trust {
 public:
  explicit Trust(const Design& design)
      : tolerance_(design.problem().tolerance()),
        is_float32_(design.moments().gram_precision == Precision::float32),
        has_many_targets_(design.problem().target().targets() > kFewTargets) {}

  bool is_float32() const { return is_float32_; }
  bool trusts_solve(double condition, double lambda, double kkt) const {
    if (is_float32_) return condition <= kMaxLostFactor && kkt <= tolerance_;
    return condition <= kMaxLostFactor ||
           (has_many_targets_ && lambda > 0 && condition <= kMaxLostByTargets && kkt <= tolerance_);
  }
  /// A quadratic form loses log10(magnitude / value) digits.
  bool trusts_score(MeanSquare form) const {
    return form.magnitude <= (is_float32_ ? 1e2 : kMaxLostFactor) * form.value;
  }

  /// Whether no model of a ridge path needs the rows.
  bool trusts_all(const GridPath& path, const GroupModels& models) const {
    const size_t targets = models.measures.size() / models.conditions.size();
    for (size_t m = 0; m < models.measures.size(); ++m) {
      const GaussianMeasure& at = models.measures[m];
      const size_t system = m / targets;
      if (!(at.kkt <= tolerance_) || !trusts_score(at.train) || !trusts_score(at.test) ||
          !trusts_solve(models.conditions[system], path.lambdas[system % path.points], at.kkt)) {
        return false;
      }
    }
    return true;
  }

 private:
  static constexpr Index kFewTargets = 16;

  double tolerance_;
  bool is_float32_;
  bool has_many_targets_;
};

/// Copies a group's models into the fits. Returns how many need nothing more.
Index take_models(const Design& design, const TargetBatch& targets, const GridPath& path,
                  Index first_split, const GroupModels& models, std::span<Fits> fits,
                  std::span<FollowUp> follow_ups) {
  const Trust trust(design);
  const double tolerance = design.problem().tolerance();
  Index finished = 0;
  for (Index m = 0; m < std::ssize(models.measures); ++m) {
    const Index system = m / targets.size();
    const Index k = m % targets.size();
    const ModelId id{first_split + system / path.points, system % path.points};
    const Scaling& scaling = design.scalings()[id.split];
    const EntryScale target = targets.scale(id.split, k);
    const GaussianMeasure& measured = models.measures[m];
    const double variance = square(target.divisor());
    double kkt = measured.kkt;
    if (!models.form_last) {
      fits[k].hold(id.split);
      const std::span<double> beta = fits[k].beta(path, id);
      scaling.unstandardise(models.standardised.data() + m * path.terms, target, beta);
      if (trust.is_float32()) kkt += float32_allowance(scaling, target.divisor(), beta);
    }
    fits[k].fit(path, id) = {kkt, measured.train.value * variance, measured.test.value * variance};

    const bool is_solved =
        models.conditions.empty()
            ? kkt <= tolerance && has_settled(measured.unsettled, tolerance)
            : trust.trusts_solve(models.conditions[system], path.lambdas[id.point], kkt);
    if (!is_solved) follow_ups[k].to_solve.push_back(id);
    if (is_solved && trust.trusts_score(measured.train) && trust.trusts_score(measured.test)) {
      ++finished;
      if (!models.form_last) fits[k].fit(path, id).stage = Stage::formed;
    } else {
      follow_ups[k].to_measure.push_back(id);
    }
  }
  return finished;
}

bool suits_qr(const Design& design, const GridPath& path) {
  return path.penalty.is_quadratic() &&
         path.terms <= design.problem().backend.tuning().max_svd_rows;
}

/// Solves by QR, for `count` targets from `first`, each model that one of them needs. All of them
/// must then be measured.
void solve_by_qr(const Design& design, const TargetBatch& targets, Index first, Index count,
                 std::span<const GridPath> paths, std::span<std::vector<FollowUp>> follow_ups,
                 std::span<Fits> fits) {
  const Problem& problem = design.problem();
  std::vector<std::set<ModelId>> needed(paths.size());
  for (size_t p = 0; p < paths.size(); ++p) {
    for (Index k = first; k < first + count && suits_qr(design, paths[p]); ++k) {
      needed[p].insert(follow_ups[p][k].to_solve.begin(), follow_ups[p][k].to_solve.end());
    }
  }
  if (std::ranges::all_of(needed, &std::set<ModelId>::empty)) return;
  const PhaseScope phase(problem.tracker, "qr");
  problem.tracker.use_method("qr");
  const TargetBatch some = targets.part(first, count);
  const RidgeQr qr(design, some);
  for (size_t p = 0; p < paths.size(); ++p) {
    for (Index k = first; k < first + count; ++k) {
      std::vector<ModelId>& to_measure = follow_ups[p][k].to_measure;
      std::set<ModelId> all = needed[p];
      all.insert(to_measure.begin(), to_measure.end());
      to_measure.assign(all.begin(), all.end());
      for (const ModelId id : needed[p]) fits[k].fit(paths[p], id).stage = Stage::open;
    }
    qr.solve(paths[p], std::vector(needed[p].begin(), needed[p].end()), fits.subspan(first, count));
  }
}

void follow_up(const Design& design, const GridPath& path, std::span<const ModelId> models,
               Fits& fits) {
  if (models.empty()) return;
  const PhaseScope phase(design.problem().tracker, "passes");
  if (suits_qr(design, path)) {
    Objective objective(design, path, Reads::few);
    measure_on_rows(objective, models, fits);
  } else {
    certify_on_rows(design, path, models, fits);
  }
  for (const ModelId id : models) fits.fit(path, id).stage = Stage::formed;
  design.problem().tracker.finish_models(std::ssize(models));
}

}  // namespace

GramSolver::GramSolver(const Design& design, std::vector<GridPath> paths, Index batches,
                       Wanted wanted)
    : design_(design),
      merged_(design.problem(), design.moments(), design.scalings()),
      paths_(std::move(paths)),
      batches_(batches),
      wanted_(wanted) {}

Index GramSolver::count_lassos(Index first, Index targets) const {
  const Index terms = paths_[first].terms;
  Index room = design_.problem().backend.tuning().batch_bytes / Index{sizeof(double)};
  Index end = first;
  while (end < std::ssize(paths_) && !paths_[end].penalty.is_quadratic() &&
         paths_[end].terms == terms) {
    room -= group_size_ * paths_[end].points * targets * terms;
    if (room < 0) break;
    ++end;
  }
  return std::max<Index>(end - first, 1);
}

GroupModels GramSolver::solve_ridge(SplitGroup& group, const GridPath& path, Index first_split) {
  const Problem& problem = design_.problem();
  const auto entry = factors_.try_emplace({path.first_point, first_split}).first;
  RidgeFactors& factors = entry->second;
  kept_bytes_ -= factors.bytes();
  std::optional<GroupModels> models;
  if (problem.target().targets() > 1) {
    models = group.score_ridge(path, factors, batches_, wanted_);
  }
  if (!models || !Trust(design_).trusts_all(path, *models)) {
    models = group.solve_ridge(path, factors, batches_);
  }
  if (batches_ > 1 && kept_bytes_ + factors.bytes() <= 4 * problem.backend.tuning().batch_bytes) {
    kept_bytes_ += factors.bytes();
  } else {
    factors_.erase(entry);
  }
  return std::move(*models);
}

bool GramSolver::solve(TargetBatch& targets, SolvedBatch& solved) {
  const std::span<Fits> fits = solved.fits;
  const Problem& problem = design_.problem();
  const bool is_float32 = Trust(design_).is_float32();
  Index finished = 0;
  targets.measure_products();
  if (group_size_ == 0) {
    const Index longest = std::ranges::max_element(paths_, {}, &GridPath::points)->points;
    const Index size = design_.moments().size();
    group_size_ = batch_size(2 * problem.backend.tuning().batch_bytes,
                             size * (6 * size + 4 * longest * targets.size()), problem.splits());
  }
  std::vector<std::vector<FollowUp>> follow_ups(paths_.size(), std::vector<FollowUp>(fits.size()));
  for (const auto& [first, splits] : in_batches(problem.wanted_splits(), group_size_)) {
    SplitGroup group(design_, merged_, targets, first, splits);
    for (Index p = 0, count = 1; p < std::ssize(paths_); p += count) {
      count = 1;
      if (are_finished(problem, fits, paths_[p], first, splits)) {
        finished += splits * paths_[p].points * targets.size();
        continue;
      }
      bool is_too_coarse = false;
      const auto take = [&](Index later, GroupModels models) {
        const GridPath& path = paths_[p + later];
        finished += take_models(design_, targets, path, first, models, fits, follow_ups[p + later]);
        if (models.form_last && first + splits == problem.splits()) {
          defer_models(path, design_, targets, solved, std::move(models.form_last));
        }
        is_too_coarse |= is_float32 && !follow_ups[p + later][0].to_solve.empty();
      };
      if (!paths_[p].penalty.is_quadratic()) {
        count = count_lassos(p, targets.size());
        group.solve_lassos(std::span(paths_).subspan(p, count), take);
      } else {
        take(0, solve_ridge(group, paths_[p], first));
      }
      if (is_too_coarse) return false;
      problem.tracker.finish_models(is_float32 ? 0 : std::exchange(finished, 0));
    }
  }
  problem.tracker.finish_models(finished);

  // A factor of more targets than terms would cost more than it saves.
  constexpr Index kMinTargetsAFactor = 16;
  const Index together = std::max(kMinTargetsAFactor, design_.terms() / 2);
  for (const auto& [first, count] : in_batches(targets.size(), together)) {
    solve_by_qr(design_, targets, first, count, paths_, follow_ups, fits);
  }
  for (Index k = 0; k < targets.size(); ++k) {
    const auto is_done = [&](const auto& of_path) { return of_path[k].to_measure.empty(); };
    if (std::ranges::all_of(follow_ups, is_done)) continue;
    targets.with_design(k, [&](const Design& design) {
      for (size_t p = 0; p < paths_.size(); ++p) {
        follow_up(design, paths_[p], follow_ups[p][k].to_measure, fits[k]);
      }
    });
  }
  return true;
}

}  // namespace glmsweep::detail
