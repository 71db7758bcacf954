#include "host/solvers/working_set.hpp"

#include <algorithm>

#include "host/solvers/lasso_paths.hpp"
#include "host/solvers/null_fit.hpp"
#include "host/solvers/resume.hpp"

namespace glmsweep::detail {
namespace {

/// The points that are solved together go down to this share of the first one's lambda.
constexpr double kChunkRatio = 0.7;
/// A set may grow by this many terms at once, or by this share of itself.
constexpr Index kLeastGrowth = 32;
constexpr double kGrowth = 0.75;
/// Terms this close to being selected join along with those that should have been.
constexpr double kNearlySelected = 0.9;

/// Adds to `set` the strongest of the other terms whose pull is above `least`. Returns the largest
/// such pull, or 0.
double grow(std::vector<Index>& set, std::span<const double> pulls, double least) {
  std::vector<Index> outside;
  for (Index j = 0; j < std::ssize(pulls); ++j) {
    if (pulls[j] > least && !std::ranges::binary_search(set, j)) outside.push_back(j);
  }
  std::ranges::stable_sort(outside, std::greater{}, [&](Index j) { return pulls[j]; });
  const auto share = static_cast<Index>(kGrowth * static_cast<double>(set.size()));
  outside.resize(std::min(std::max(kLeastGrowth, share), std::ssize(outside)));
  set.insert(set.end(), outside.begin(), outside.end());
  std::ranges::sort(set);
  return outside.empty() ? 0 : pulls[outside[0]];
}

class WorkingSets {
 public:
  WorkingSets(const Design& design, const GridPath& path, Fits& fits)
      : design_(design),
        problem_(design.problem()),
        path_(path),
        fits_(fits),
        whole_(design, path, TileExtra::cache),
        sets_(problem_.splits()),
        pulls_(problem_.splits()) {}

  void solve(const Fits& start) {
    copy_point(start, 0, fits_, path_.first_point);
    measure(all_models(problem_, 0, 1));
    for (Index first = 0, end = 0; first < path_.points; first = end) {
      while (end < path_.points && path_.lambdas[end] >= kChunkRatio * path_.lambdas[first]) ++end;
      const Index solved = std::max<Index>(first - 1, 0);
      for (Index point = solved + 1; point < end; ++point) {
        copy_point(fits_, path_.first_point + solved, fits_, path_.first_point + point);
      }
      for (Index split = 0; split < problem_.splits(); ++split) {
        sets_[split] = selected({split, solved});
        grow(sets_[split], pulls_[split], path_.lambdas[end - 1] / path_.lambdas[solved]);
      }
      solve_chunk(all_models(problem_, first, end - first));
      problem_.tally.finish_models((end - first) * problem_.splits());
    }
  }

 private:
  std::vector<Index> selected(ModelId id) const {
    std::vector<Index> terms;
    const double* beta = fits_.beta(path_, id).data();
    for (Index j = 0; j < path_.terms; ++j) {
      bool is_selected = path_.factor(j) == 0;
      for (Index k = 0; k < fits_.outputs; ++k) is_selected |= beta[k * fits_.width + 1 + j] != 0;
      if (is_selected) terms.push_back(j);
    }
    return terms;
  }

  void measure(std::span<const ModelId> models) {
    Pulls pulls = measure_on_rows(whole_, models, fits_);
    for (size_t split = 0; split < pulls.size(); ++split) {
      if (!pulls[split].empty()) pulls_[split] = std::move(pulls[split]);
    }
    problem_.tally.end_phase("passes");
  }

  /// `models` are in the order of their points.
  void solve_chunk(std::vector<ModelId> models) {
    while (!models.empty()) {
      solve_on_sets(models);
      measure(models);
      std::vector<bool> has_grown(problem_.splits());
      for (const ModelId id : models) {
        if (has_grown[id.split] || is_certified(id)) continue;
        has_grown[id.split] = grow(sets_[id.split], pulls_[id.split], kNearlySelected) > 1;
      }
      std::erase_if(models, [&](ModelId id) { return is_certified(id) || !has_grown[id.split]; });
    }
  }

  bool is_certified(ModelId id) const { return fits_.fit(path_, id).kkt <= problem_.tolerance(); }

  void solve_on_sets(std::span<const ModelId> models) {
    TermSets sets(problem_.splits());
    Index largest = 0;
    for (const ModelId id : models) {
      if (sets[id.split].empty()) sets[id.split] = sets_[id.split];
      largest = std::max(largest, std::ssize(sets[id.split]));
    }
    const Index first = models.front().point;
    const GridPath part = path_.part(first, models.back().point + 1 - first);
    if (problem_.family == Family::gaussian && affords_own_grams(problem_, largest)) {
      // A path runs through the points between, which keep the models that they have.
      const GridPath own = part.alone();
      Fits followed(problem_.splits(), part.points, 1, path_.terms);
      copy_point(fits_, part.first_point, followed, 0);
      follow_paths_on_sets(design_, own, sets, followed);
      for (const ModelId id : models) {
        if (sets[id.split].empty()) continue;
        std::ranges::copy(followed.beta(own, {id.split, id.point - first}),
                          fits_.beta(path_, id).begin());
      }
    } else {
      resume_on_union(models, part, first, sets);
    }
  }

  /// Passes share their rows among the splits, and so their terms too.
  void resume_on_union(std::span<const ModelId> models, const GridPath& part, Index first,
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
    Objective objective(design, small_path, TileExtra::cache);
    // With some room, since the same certificate is then measured with other rounding.
    resume(objective, own, 0.9 * problem_.tolerance(), small);
    for (const ModelId id : own) scatter_terms(small, small_path, id, kept, fits_, part);
    // A split may have selected terms of the others' sets.
    for (const ModelId id : models) {
      std::vector<Index> joined;
      std::ranges::set_union(sets_[id.split], selected(id), std::back_inserter(joined));
      sets_[id.split] = std::move(joined);
    }
  }

  const Design& design_;
  const Problem& problem_;
  const GridPath& path_;
  Fits& fits_;
  Objective whole_;
  TermSets sets_;
  /// From each split's last pass.
  Pulls pulls_;
};

}  // namespace

void solve_on_working_sets(const Design& design, const GridPath& path, const Fits& start,
                           Fits& fits) {
  design.problem().tally.use_method("working-set");
  WorkingSets(design, path, fits).solve(start);
}

}  // namespace glmsweep::detail
