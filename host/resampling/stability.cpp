// Stability selection (Meinshausen and Buehlmann 2010), on complementary pairs of half-samples
// (Shah and Samworth 2013). If a half-sample selects q of p terms on average, then the terms whose
// frequency reaches the threshold t include at most q^2 / ((2 t - 1) p) false ones in expectation.
#include <set>

#include "host/resampling/methods.hpp"
#include "host/resampling/resample_batch.hpp"

namespace glmsweep::detail {
namespace {

/// The totals are a count for each term at each of the grid's points, and then for each point the
/// terms that a half-sample selects there for the first time on its path.
class SelectionCounts {
 public:
  explicit SelectionCounts(const SearchInput& input)
      : terms_(input.fitted.terms()), points_(count_points(input.grid)) {
    for (const GridPath& path : input.grid) {
      for (Index p = 0; path.penalty.selects_terms() && p < path.points; ++p)
        in_grid_.push_back({path.first_point + p, path.first_point});
    }
  }

  Index size() const { return points_ * (terms_.all + 1); }
  Index first_selections() const { return points_ * terms_.all; }

  /// `fits` is on the selecting paths alone.
  void add_target(const Fits& fits, Index split, Nonzeros& entries) const {
    std::vector<Index>& places = entries.places;
    for (Index p = 0; p < fits.points; ++p) {
      for (const Index place : fits.nonzeros(split, p).places) {
        if (place % fits.width == 0) continue;
        places.push_back(in_grid_[p].point * terms_.all + terms_.number(place % fits.width - 1));
      }
    }
    std::ranges::sort(places);
    places.erase(std::unique(places.begin(), places.end()), places.end());
  }

  /// Once a half-sample has all of its targets.
  void finish(Nonzeros& entries) const {
    entries.values.assign(entries.places.size(), 1);
    const std::vector<Index> selections = entries.places;
    auto place = selections.begin();
    std::set<Index> seen;
    for (const auto& [point, top] : in_grid_) {
      if (point == top) seen.clear();
      const size_t before = seen.size();
      for (; place != selections.end() && *place / terms_.all == point; ++place)
        seen.insert(*place % terms_.all);
      entries.add(first_selections() + point, static_cast<double>(seen.size() - before));
    }
  }

 private:
  /// A point of the grid, and the first of its path.
  struct GridPoint {
    Index point;
    Index top;
  };

  const KeptTerms& terms_;
  Index points_;
  std::vector<GridPoint> in_grid_;
};

/// The chosen point if all targets have the same one and it selects terms. Else the best that does,
/// or with no validation the last.
Index point_to_read(std::span<const GridPath> grid, const Result& result) {
  const auto selects = [&](Index p) { return grid[result.points[p].path].penalty.selects_terms(); };
  const Index chosen = result.chosen[0];
  if (std::ranges::count(result.chosen, chosen) == std::ssize(result.chosen) && selects(chosen))
    return chosen;
  const double sign = is_larger_better(result.metric) ? -1 : 1;
  Index best = -1;
  for (Index p = 0; p < std::ssize(result.points); ++p) {
    if (selects(p) &&
        (best < 0 || !(sign * result.points[p].cv_mean >= sign * result.points[best].cv_mean))) {
      best = p;
    }
  }
  return best;
}

}  // namespace

std::vector<GridPath> selecting_paths(std::span<const GridPath> grid) {
  std::vector<GridPath> paths;
  for (const GridPath& path : grid) {
    if (!path.penalty.selects_terms()) continue;
    const Index first_point = paths.empty() ? 0 : count_points(paths);
    paths.emplace_back(path).first_point = first_point;
  }
  return paths;
}

Stability select_stable_terms(Replicates& replicates, const Result& result, Index models) {
  const SearchInput& input = replicates.input();
  const Options& options = input.options;
  std::vector<GridPath> paths = selecting_paths(input.grid);
  const SelectionCounts counts(input);
  const auto solve = [&](std::span<const Index> numbers, InnerSearch& inner) {
    std::vector<ReplicateResult> results = solve_resamples(
        input, inner, paths, numbers,
        [&](Index number) { return draw_half_sample(options, input.target, number); },
        [&](Index, Index, const Fits& fits, Index split, Nonzeros& entries) {
          counts.add_target(fits, split, entries);
        });
    for (ReplicateResult& own : results) counts.finish(own.entries);
    return results;
  };
  std::vector<double> shares = replicates.run({.kind = Resampling::stability,
                                               .name = "half-samples",
                                               .count = options.stability,
                                               .batch = resamples_at_once(input, paths),
                                               .totals = counts.size(),
                                               .models = models,
                                               .solve = solve});
  for (double& share : shares) share /= options.stability;

  const Index terms = input.fitted.terms().all;
  Stability found;
  found.half_samples = options.stability;
  found.threshold = options.stability_threshold;
  for (const GridPath& path : input.grid) {
    double selected = path.penalty.selects_terms() ? 0 : kNoScore;
    for (Index p = path.first_point; p < path.first_point + path.points; ++p) {
      if (!path.penalty.selects_terms()) std::fill_n(&shares[p * terms], terms, kNoScore);
      selected += shares[counts.first_selections() + p];
      found.selected.push_back(selected);
      found.false_selections.push_back(
          square(selected) / ((2 * found.threshold - 1) * static_cast<double>(path.terms)));
    }
  }
  found.point = point_to_read(input.grid, result);
  found.highest.resize(terms);
  for (Index p = input.grid[result.points[found.point].path].first_point; p <= found.point; ++p) {
    for (Index j = 0; j < terms; ++j)
      found.highest[j] = std::max(found.highest[j], shares[p * terms + j]);
  }
  shares.resize(counts.first_selections());
  found.frequencies = std::move(shares);
  return found;
}

}  // namespace glmsweep::detail
