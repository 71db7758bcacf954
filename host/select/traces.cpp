#include "host/select/traces.hpp"

#include <algorithm>
#include <set>

namespace glmsweep::detail {
namespace {

/// Evenly spaced points of the chosen one's path, with its ends and the chosen one itself.
std::vector<FullFit> sample_path(std::span<const GridPath> grid, Index chosen, Index model_size) {
  constexpr Index kMaxPoints = 40;
  constexpr Index kMaxDoubles = Index{1} << 24;
  const GridPath& path = *std::ranges::find_if(
      grid, [&](const GridPath& own) { return chosen < own.first_point + own.points; });
  const Index gaps = std::clamp<Index>(kMaxDoubles / model_size, 2, kMaxPoints) - 1;
  std::set<Index> points{chosen};
  for (Index k = 0; k <= gaps; ++k) points.insert(path.first_point + k * (path.points - 1) / gaps);
  std::vector<FullFit> picks;
  for (const Index point : points) picks.push_back({0, point});
  return picks;
}

}  // namespace

std::vector<Trace> trace_coefficients(const SolvedBatch& batch, std::span<const GridPath> grid,
                                      Index chosen, std::span<const double> scales) {
  constexpr Index kMaxTraces = 30;
  const Index size = batch.fits[0].size();
  const Index width = batch.fits[0].width;
  const std::vector<FullFit> picks = sample_path(grid, chosen, size);
  std::vector<double> models(picks.size() * size);
  batch.write_models(picks, models);

  // Ranked by their size at the chosen point, and those that are 0 there by their size at the end.
  const double* at_chosen =
      &models[(std::ranges::find(picks, chosen, &FullFit::point) - picks.begin()) * size];
  const double* at_end = &models[models.size() - size];
  const auto rank = [&](Index entry) {
    const double scale = scales[entry % width - 1];
    return std::tuple(std::abs(at_chosen[entry]) * scale, std::abs(at_end[entry]) * scale, -entry);
  };
  std::vector<Index> entries;
  for (Index entry = 0; entry < size; ++entry) {
    if (entry % width > 0 && (at_chosen[entry] != 0 || at_end[entry] != 0))
      entries.push_back(entry);
  }
  const Index count = std::min(kMaxTraces, std::ssize(entries));
  std::ranges::partial_sort(entries, entries.begin() + count, std::greater{}, rank);

  std::vector<Trace> traces;
  for (const Index entry : std::span(entries).first(count)) {
    Trace& trace = traces.emplace_back(Trace{entry / width, entry % width - 1, {}, {}});
    for (Index k = 0; k < std::ssize(picks); ++k) {
      trace.points.push_back(picks[k].point);
      trace.coefficients.push_back(models[k * size + entry]);
    }
  }
  return traces;
}

}  // namespace glmsweep::detail
