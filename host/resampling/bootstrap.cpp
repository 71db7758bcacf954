// The bootstrap of the chosen model. Its lambda stays as it was chosen.
#include <fmt/format.h>

#include <set>

#include "host/resampling/methods.hpp"
#include "host/resampling/resample_batch.hpp"

namespace glmsweep::detail {
namespace {

/// The grid cut down to some of its points, which ascend.
std::vector<GridPath> grid_of_points(std::span<const GridPath> grid,
                                     std::span<const Index> points) {
  std::vector<GridPath> paths;
  Index taken = 0;
  for (const GridPath& path : grid) {
    GridPath some = path;
    some.lambdas.clear();
    some.first_point = taken;
    for (; taken < std::ssize(points) && points[taken] < path.first_point + path.points; ++taken)
      some.lambdas.push_back(path.lambdas[points[taken] - path.first_point]);
    some.points = std::ssize(some.lambdas);
    if (some.points > 0) paths.push_back(std::move(some));
  }
  return paths;
}

/// By linear interpolation between the sorted values, as in NumPy and R.
double percentile(std::span<const double> sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const size_t below = std::min(static_cast<size_t>(place), sorted.size() - 2);
  return std::lerp(sorted[below], sorted[below + 1], place - static_cast<double>(below));
}

void add_intervals(Backend& backend, Index size, Bootstrap& found) {
  const Index resamples = std::ssize(found.coefficients) / size;
  found.se = found.low = found.high = std::vector<double>(size);
  constexpr Index kEntriesPerJob = 64;
  run_jobs(backend, ceil_div(size, kEntriesPerJob), [&](Index job) {
    std::vector<double> values(resamples);
    for (Index j = job * kEntriesPerJob; j < std::min(size, (job + 1) * kEntriesPerJob); ++j) {
      Average spread;
      for (Index r = 0; r < resamples; ++r) {
        values[r] = found.coefficients[r * size + j];
        spread.merge({1, values[r], 0});
      }
      std::ranges::sort(values, [](double a, double b) { return std::strong_order(a, b) < 0; });
      found.se[j] = std::sqrt(spread.squares / (spread.weight - 1));
      found.low[j] = percentile(values, (1 - found.confidence) / 2);
      found.high[j] = percentile(values, (1 + found.confidence) / 2);
    }
  });
}

}  // namespace

Bootstrap bootstrap_chosen(Replicates& replicates, const Result& result, Index models) {
  const SearchInput& input = replicates.input();
  const Options& options = input.options;
  const KeptTerms& terms = input.fitted.terms();
  const Index size = std::ssize(result.model.coefficients);
  const std::set<Index> distinct(result.chosen.begin(), result.chosen.end());
  const std::vector<Index> points(distinct.begin(), distinct.end());
  std::vector<GridPath> paths = grid_of_points(input.grid, points);
  const Bootstrapper bootstrapper(options, input.target);

  const auto take = [&](Index resample, Index target, const Fits& fits, Index split,
                        Nonzeros& entries) {
    const Index point = std::ranges::lower_bound(points, result.chosen[target]) - points.begin();
    const Nonzeros model = fits.nonzeros(split, point);
    for (Index k = 0; k < model.size(); ++k) {
      const Index output = target * fits.outputs + model.places[k] / fits.width;
      const Index entry = model.places[k] % fits.width;
      entries.add(resample * size + output * (1 + terms.all) +
                      (entry == 0 ? 0 : 1 + terms.number(entry - 1)),
                  model.values[k]);
    }
  };
  const auto solve = [&](std::span<const Index> numbers, InnerSearch& inner) {
    return solve_resamples(
        input, inner, paths, numbers, [&](Index number) { return bootstrapper.counts(number); },
        take);
  };
  // An earlier attempt may have broken a tie between points the other way.
  std::vector<double> chosen(result.chosen.begin(), result.chosen.end());
  Bootstrap found;
  found.confidence = options.confidence;
  found.coefficients = replicates.run({.kind = Resampling::bootstrap,
                                       .name = "bootstrap resamples",
                                       .count = options.bootstrap,
                                       .batch = resamples_at_once(input, paths),
                                       .totals = options.bootstrap * size,
                                       .models = models,
                                       .variant = static_cast<Index>(hash_values(chosen) >> 1),
                                       .solve = solve});
  add_intervals(input.backend, size, found);
  constexpr Index kFewGroups = 30;
  if (!options.groups.empty() && bootstrapper.units() < kFewGroups) {
    replicates.warn(fmt::format(
        "the bootstrap drew from only {} groups, and with fewer than about {} its intervals tend "
        "to be too narrow",
        bootstrapper.units(), kFewGroups));
  }
  return found;
}

}  // namespace glmsweep::detail
