#include "host/solvers/lasso/split_sets.hpp"

#include <algorithm>

#include "host/solvers/core/saved_models.hpp"
#include "host/solvers/iterative/null_fit.hpp"
#include "host/solvers/iterative/warm_start.hpp"
#include "host/solvers/lasso/lasso_sets.hpp"

namespace glmsweep::detail {
namespace {

/// The points that are solved together go down to this share of the first one's lambda.
constexpr double kChunkRatio = 0.85;
/// A set may grow by this many terms at once, or by this share of itself.
constexpr Index kMinGrowth = 32;
constexpr double kGrowth = 0.75;
/// Terms this close to being selected join along with those that should have been.
constexpr double kNearlySelected = 0.9;
/// The strong rule keeps the terms whose gradient is above the coming lambda. Gradients shrink with
/// lambda, so this power of that ratio is enough.
constexpr double kStrongRoot = 0.6;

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

/// The lasso selects no more terms than there are rows. Outgrowing this means starting afresh.
Index first_capacity(const Problem& problem, const GridPath& path) {
  // Resamples are many, and their paths are usually short.
  const Index at_first = problem.partition.has_resamples() ? 256 : 4096;
  // A split takes about 8 (rows + 2 capacity) capacity bytes, and should fit in a batch.
  const auto doubles = static_cast<double>(problem.backend.tuning().batch_bytes) / sizeof(double);
  const auto fitting =
      static_cast<Index>(doubles / (static_cast<double>(problem.rows()) + std::sqrt(2 * doubles)));
  return std::min({path.terms, fitting, 3 * problem.rows() / 2 + 2 * kMinGrowth, at_first,
                   problem.backend.tuning().max_active_set});
}

class SplitSets {
 public:
  SplitSets(const Design& design, const GridPath& path, Fits& fits)
      : design_(design),
        problem_(design.problem()),
        path_(path),
        fits_(fits),
        whole_(design, path, Reads::many),
        sets_(problem_.splits()),
        kkt_ratios_(problem_.splits()) {}

  /// Solves `count` splits from `first_split`, whose first point holds their start. Returns whether
  /// the sets had room to the end.
  bool solve(Index first_split, Index count) {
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
      if (models.empty()) return true;
      std::ranges::stable_sort(models, {}, &ModelId::point);
      for (const ModelId id : models) fits_.fit(path_, id).is_settled = false;
      if (!solve_on_sets(models)) return false;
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
    // With no term lacking, another round would find the same models.
    if (!lacks_terms(set, kkt_ratios_[split])) next = chunk.end;
    const bool is_stuck = next == chunk.begin && next < chunk.end;
    const bool repeats = next < chunk.end;
    for (Index point = chunk.begin; point < next; ++point) {
      fits_.fit(path_, {split, point}).stage = Stage::formed;
    }
    chunk = {next, next};
    if (next == path_.points) return;

    while (chunk.end < path_.points &&
           path_.lambdas[chunk.end] >= kChunkRatio * path_.lambdas[next]) {
      ++chunk.end;
    }
    for (Index point = last + 1; point < chunk.end; ++point) {
      std::copy_n(fits_.beta(path_, {split, last}).data(), fits_.size(),
                  fits_.beta(path_, {split, point}).data());
    }
    // The set never shrinks while a split stays at one lambda, so the rounds there come to an end.
    if (!is_stuck) set = selected(split, std::min(next, last), last);
    const double fall = path_.lambdas[chunk.end - 1] / path_.lambdas[last];
    grow(set, kkt_ratios_[split],
         repeats ? std::min(fall, kNearlySelected) : std::pow(fall, kStrongRoot));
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

  /// `models` are in the order of their points.
  bool solve_on_sets(std::span<const ModelId> models) {
    TermSets sets(problem_.splits());
    Index largest = 0;
    for (const ModelId id : models) {
      if (sets[id.split].empty()) sets[id.split] = sets_[id.split];
      largest = std::max(largest, std::ssize(sets[id.split]));
    }
    if (!make_room(largest)) return false;
    on_sets_->solve(sets, models, fits_);
    return true;
  }

  /// Makes on_sets_ large enough for sets of this size. Returns false if it should not be used.
  bool make_room(Index terms) {
    constexpr Index kMaxTermsPerRow = 4;
    constexpr Index kFewTermsOnSet = 256;
    if (terms > problem_.backend.tuning().max_active_set) return false;
    // An elastic net may select far more terms than there are rows. Passes are then much cheaper.
    if (terms > kMaxTermsPerRow * problem_.rows() + kFewTermsOnSet) return false;
    if (on_sets_ && terms <= on_sets_->capacity()) return true;
    on_sets_.reset();
    const Index capacity =
        std::max(first_capacity(problem_, path_), std::min(3 * terms / 2, path_.terms));
    const Index bytes =
        splits_ * LassoOnSets::footprint(problem_, capacity) * Index{sizeof(double)};
    if (bytes > problem_.backend.tuning().memory_bytes / 3) return false;
    on_sets_.emplace(design_, path_, first_split_, splits_, capacity);
    return true;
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
};

}  // namespace

bool solve_on_split_sets(const Design& design, const GridPath& path, const Fits& start,
                         Fits& fits) {
  const Problem& problem = design.problem();
  problem.tracker.use_method("working-set");
  copy_point(start, 0, fits, path.first_point);
  const Index each = LassoOnSets::footprint(problem, first_capacity(problem, path));
  const Index most = batch_size(3 * problem.backend.tuning().batch_bytes, each, problem.splits());
  SplitSets sets(design, path, fits);
  bool has_room = true;
  for (const auto& [first, count] : in_batches(problem.splits(), most))
    has_room &= sets.solve(first, count);
  return has_room;
}

}  // namespace glmsweep::detail
