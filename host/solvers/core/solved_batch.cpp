#include "host/solvers/core/solved_batch.hpp"

#include <algorithm>

namespace glmsweep::detail {

void SolvedBatch::write_models(std::span<const FullFit> picks, std::span<double> out) const {
  for (Index k = 0; k < std::ssize(picks); ++k) {
    const Fits& own = fits[picks[k].target];
    const Index full_fit = own.splits() - 1;
    if (own.has_models(full_fit)) own.copy_model(full_fit, picks[k].point, &out[k * own.size()]);
  }
  for (const auto& write : deferred) write(picks, out);
}

void defer_models(const GridPath& path, const Design& design, const TargetBatch& targets,
                  SolvedBatch& solved, FormModels form) {
  const Index split = design.problem().partition.full_fit();
  const Scaling& scaling = design.scalings()[split];
  const Index free_terms = scaling.count_free(path.terms);
  std::vector<EntryScale> scales;
  for (Index k = 0; k < targets.size(); ++k) {
    scales.push_back(targets.scale(split, k));
    for (Index point = 0; point < path.points; ++point) {
      Fits& fits = solved.fits[k];
      fits.fit(path, {split, point}).unformed = scales[k].sd > 0 ? free_terms : 0;
      // A checkpoint may have given it coefficients, which would be counted twice.
      if (fits.holds(split)) std::ranges::fill(fits.beta(path, {split, point}), 0);
    }
  }
  solved.deferred.emplace_back([&path, &scaling, scales, form = std::move(form)](
                                   std::span<const FullFit> picks, std::span<double> out) {
    std::vector<Index> places;
    std::vector<Index> numbers;
    for (Index k = 0; k < std::ssize(picks); ++k) {
      const Index point = picks[k].point - path.first_point;
      if (point < 0 || point >= path.points) continue;
      places.push_back(k);
      numbers.push_back(point * std::ssize(scales) + picks[k].target);
    }
    if (places.empty()) return;
    const std::vector<double> standardised = form(numbers);
    for (Index m = 0; m < std::ssize(places); ++m) {
      const Index k = places[m];
      scaling.unstandardise(&standardised[m * path.terms], scales[picks[k].target],
                            out.subspan(k * (out.size() / picks.size()), 1 + path.terms));
    }
  });
}

}  // namespace glmsweep::detail
