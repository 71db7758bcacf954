#include "host/solvers/lasso/working_set.hpp"

#include <algorithm>

#include "host/solvers/core/saved_models.hpp"
#include "host/solvers/iterative/null_fit.hpp"
#include "host/solvers/iterative/warm_start.hpp"
#include "host/solvers/lasso/lasso_sets.hpp"

namespace glmsweep::detail {
namespace {

/// The points that are solved together go down to this share of the first one's lambda.
constexpr double kChunkRatio = 0.7;
/// Least-squares sets are cheap to change, so their chunks are shorter and fewer points are
/// repeated.
constexpr double kLeastSquaresChunkRatio = 0.85;
/// A set may grow by this many terms at once, or by this share of itself.
constexpr Index kMinGrowth = 32;
constexpr double kGrowth = 0.75;
/// Terms this close to being selected join along with those that should have been.
constexpr double kNearlySelected = 0.9;

/// Adds to `set` the strongest of the other terms whose KKT ratio is above `least`.
void grow(std::vector<Index>& set, std::span<const double> kkt_ratios, double least) {
  std::vector<Index> outside;
  for (Index j = 0; j < std::ssize(kkt_ratios); ++j) {
    if (kkt_ratios[j] > least && !std::ranges::binary_search(set, j)) outside.push_back(j);
  }
  std::ranges::stable_sort(outside, std::greater{}, [&](Index j) { return kkt_ratios[j]; });
  const auto share = static_cast<Index>(kGrowth * static_cast<double>(set.size()));
  outside.resize(std::min(std::max(kMinGrowth, share), std::ssize(outside)));
  set.insert(set.end(), outside.begin(), outside.end());
  std::ranges::sort(set);
}

/// Whether a term outside the set should have been selected.
bool lacks_terms(std::span<const Index> set, std::span<const double> kkt_ratios) {
  for (Index j = 0; j < std::ssize(kkt_ratios); ++j) {
    if (kkt_ratios[j] > 1 && !std::ranges::binary_search(set, j)) return true;
  }
  return false;
}

/// The lasso selects no more terms than there are rows.
Index first_capacity(const Problem& problem, const GridPath& path) {
  constexpr Index kMaxAtFirst = 2048;
  return std::min({path.terms, 3 * problem.rows() / 2 + 2 * kMinGrowth, kMaxAtFirst});
}

class WorkingSets {
 public:
  WorkingSets(const Design& design, const GridPath& path, Fits& fits)
      : design_(design),
        problem_(design.problem()),
        path_(path),
        fits_(fits),
        whole_(design, path, Reads::many),
        sets_(problem_.splits()),
        kkt_ratios_(problem_.splits()),
        settled_on_sets_(problem_.splits() * path.points) {}

  /// Solves `count` splits from `first_split`, whose first point holds their start.
  void solve(Index first_split, Index count) {
    first_split_ = first_split;
    splits_ = count;
    on_sets_.reset();
    std::vector<ModelId> models;
    std::vector<PointRange> chunks;
    for (Index split = first_split; split < first_split + count; ++split) {
      const Index resumed = count_resumed(split);
      models.push_back({split, std::max<Index>(resumed - 1, 0)});
      chunks.push_back({resumed, resumed});
    }
    measure(models);
    for (Index finished = 0; true;) {
      run_jobs(problem_.backend, count, [&](Index k) { advance(first_split + k, chunks[k]); });
      Index done = 0;
      models.clear();
      for (Index k = 0; k < count; ++k) {
        done += chunks[k].begin;
        for (Index point = chunks[k].begin; point < chunks[k].end; ++point) {
          models.push_back({first_split + k, point});
        }
      }
      problem_.tracker.finish_models(done - std::exchange(finished, done));
      if (models.empty()) return;
      std::ranges::stable_sort(models, {}, &ModelId::point);
      for (const ModelId id : models) fits_.fit(path_, id).is_settled = false;
      solve_on_sets(models);
      measure(models);
    }
  }

 private:
  /// The leading points that an earlier attempt finished. Any later ones are solved again.
  Index count_resumed(Index split) {
    Index resumed = 0;
    while (resumed < path_.points && is_finished(problem_, fits_, path_, {split, resumed}))
      ++resumed;
    for (Index point = resumed; point < path_.points; ++point)
      fits_.fit(path_, {split, point}) = {};
    return resumed;
  }

  /// Takes the points that a split has just measured, and sets the chunk and the terms to solve
  /// next.
  /// The chunk starts at the first model that lacked a term. Splits do not wait for each other.
  void advance(Index split, PointRange& chunk) {
    if (chunk.begin == path_.points) return;
    const Index last = std::max<Index>(chunk.end - 1, 0);
    std::vector<Index>& set = sets_[split];
    Index next = chunk.begin;
    while (next < chunk.end && is_certified({split, next})) ++next;
    // With no term lacking, what was found on the set holds for all terms.
    for (const bool is_whole = !lacks_terms(set, kkt_ratios_[split]); is_whole && next < chunk.end;
         ++next) {
      fits_.fit(path_, {split, next}).is_settled |= settled_on_sets_[place_of({split, next})];
    }
    const bool is_stuck = next == chunk.begin && next < chunk.end;
    const bool repeats = next < chunk.end;
    for (Index point = chunk.begin; point < next; ++point) {
      fits_.fit(path_, {split, point}).stage = Stage::formed;
    }
    chunk = {next, next};
    if (next == path_.points) return;

    const double ratio = problem_.traits().is_least_squares ? kLeastSquaresChunkRatio : kChunkRatio;
    while (chunk.end < path_.points && path_.lambdas[chunk.end] >= ratio * path_.lambdas[next]) {
      ++chunk.end;
    }
    for (Index point = last + 1; point < chunk.end; ++point) {
      std::copy_n(fits_.beta(path_, {split, last}).data(), fits_.size(),
                  fits_.beta(path_, {split, point}).data());
    }
    // The set never shrinks while a split stays at one lambda, so the rounds there come to an end.
    if (!is_stuck) set = selected(split, std::min(next, last), last);
    const double fall = path_.lambdas[chunk.end - 1] / path_.lambdas[last];
    grow(set, kkt_ratios_[split], repeats ? std::min(fall, kNearlySelected) : fall);
  }

  void mark_selected(ModelId id, std::span<char> marks) const {
    for (Index k = 0; k < fits_.outputs; ++k) {
      const double* beta = fits_.beta(path_, id, k).data() + 1;
      for (Index j = 0; j < path_.terms; ++j) marks[j] = beta[j] != 0 ? char{1} : marks[j];
    }
  }

  /// The marked terms and the unpenalised ones.
  std::vector<Index> marked(std::span<const char> marks) const {
    std::vector<Index> terms;
    for (Index j = 0; j < path_.terms; ++j) {
      if (marks[j] != 0 || path_.penalty.factor(j) == 0) terms.push_back(j);
    }
    return terms;
  }

  std::vector<Index> selected(Index split, Index first_point, Index last_point) const {
    std::vector<char> marks(path_.terms);
    for (Index point = first_point; point <= last_point; ++point)
      mark_selected({split, point}, marks);
    return marked(marks);
  }

  void measure(std::span<const ModelId> models) {
    std::vector<char> is_used(path_.terms);
    for (const ModelId id : models) mark_selected(id, is_used);
    whole_.set_support(marked(is_used));
    KktRatios kkt_ratios = measure_on_rows(whole_, models, fits_);
    for (size_t split = 0; split < kkt_ratios.size(); ++split) {
      if (!kkt_ratios[split].empty()) kkt_ratios_[split] = std::move(kkt_ratios[split]);
    }
  }

  bool is_certified(ModelId id) const {
    return fits_.fit(path_, id).is_solved(problem_.tolerance());
  }
  Index place_of(ModelId id) const { return id.split * path_.points + id.point; }

  /// `models` are in the order of their points.
  void solve_on_sets(std::span<const ModelId> models) {
    TermSets sets(problem_.splits());
    Index largest = 0;
    for (const ModelId id : models) {
      if (sets[id.split].empty()) sets[id.split] = sets_[id.split];
      largest = std::max(largest, std::ssize(sets[id.split]));
    }
    if (problem_.traits().is_least_squares && make_room(largest)) {
      return on_sets_->solve(sets, models, fits_);
    }
    const Index first = models.front().point;
    solve_on_union(models, path_.part(first, models.back().point + 1 - first), first, sets);
  }

  /// Makes on_sets_ large enough for sets of this size. Returns false if it should not be used.
  bool make_room(Index terms) {
    constexpr Index kMaxTerms = 8192;
    constexpr Index kMaxTermsPerRow = 4;
    constexpr Index kFewTermsOnSet = 256;
    if (problem_.collective.ranks() > 1) return false;
    // An elastic net may select far more terms than there are rows. Passes are then much cheaper.
    if (terms > kMaxTermsPerRow * problem_.rows() + kFewTermsOnSet) return false;
    if (on_sets_ && terms <= on_sets_->capacity()) return true;
    on_sets_.reset();
    const Index capacity =
        std::max(first_capacity(problem_, path_), std::min(3 * terms / 2, path_.terms));
    const Index bytes =
        splits_ * LassoOnSets::footprint(problem_, capacity) * Index{sizeof(double)};
    if (terms > kMaxTerms || bytes > problem_.backend.tuning().memory_bytes / 3) return false;
    on_sets_.emplace(design_, path_, first_split_, splits_, capacity);
    return true;
  }

  /// A pass serves all splits at once, so they are solved on the union of their sets.
  void solve_on_union(std::span<const ModelId> models, const GridPath& part, Index first,
                      const TermSets& sets) {
    std::vector<Index> kept;
    for (const std::vector<Index>& set : sets) kept.insert(kept.end(), set.begin(), set.end());
    std::ranges::sort(kept);
    kept.erase(std::unique(kept.begin(), kept.end()), kept.end());

    const GridPath small_path = part.with_terms(kept);
    Fits small(problem_.splits(), part.points, fits_.outputs, small_path.terms);
    std::vector<ModelId> own;
    for (const ModelId id : models) {
      own.push_back({id.split, id.point - first});
      gather_terms(fits_, part, own.back(), kept, small, small_path);
    }
    const Design design = design_.with_terms(kept);
    Objective objective(design, small_path, Reads::many);
    // A little below the tolerance, because the pass over all terms will round differently.
    solve_from_warm_starts(objective, own, 0.9 * problem_.tolerance(), small);
    for (const ModelId id : own) {
      scatter_terms(small, small_path, id, kept, fits_, part);
      settled_on_sets_[place_of({id.split, first + id.point})] =
          small.fit(small_path, id).is_settled;
    }
    // A split may have selected terms of the others' sets.
    for (const ModelId id : models) {
      std::vector<Index> joined;
      std::ranges::set_union(sets_[id.split], selected(id.split, id.point, id.point),
                             std::back_inserter(joined));
      sets_[id.split] = std::move(joined);
    }
  }

  const Design& design_;
  const Problem& problem_;
  const GridPath& path_;
  Fits& fits_;
  Objective whole_;
  Index first_split_ = 0;
  Index splits_ = 0;
  std::optional<LassoOnSets> on_sets_;
  TermSets sets_;
  /// From each split's last pass.
  KktRatios kkt_ratios_;
  /// For each model. A Hessian on its set can show what a pass over all terms cannot.
  std::vector<bool> settled_on_sets_;
};

}  // namespace

void solve_on_working_sets(const Design& design, const GridPath& path, const Fits& start,
                           Fits& fits) {
  const Problem& problem = design.problem();
  problem.tracker.use_method("working-set");
  copy_point(start, 0, fits, path.first_point);
  const Index each = problem.traits().is_least_squares
                         ? LassoOnSets::footprint(problem, first_capacity(problem, path))
                         : 0;
  const Index most = batch_size(problem.backend.tuning().batch_bytes, each, problem.splits());
  WorkingSets sets(design, path, fits);
  for (const auto& [first, count] : in_batches(problem.splits(), most)) sets.solve(first, count);
}

}  // namespace glmsweep::detail
