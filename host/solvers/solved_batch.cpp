#include "host/solvers/solved_batch.hpp"

#include <algorithm>

namespace glmsweep::detail {

void SolvedBatch::write_chosen(std::span<const Index> chosen, std::span<double> out) const {
  for (Index k = 0; k < std::ssize(fits); ++k) {
    const Fits& own = fits[k];
    if (own.coefficients.empty()) continue;
    const Index model = std::ssize(own.fits) - own.points + chosen[k];
    std::copy_n(&own.coefficients[model * own.size()], own.size(), &out[k * own.size()]);
  }
  for (const auto& write : deferred) write(chosen, out);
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
      solved.fits[k].fit(path, {split, point}).unformed = scales[k].unit > 0 ? free_terms : 0;
    }
  }
  solved.deferred.emplace_back([&path, &scaling, scales, form = std::move(form)](
                                   std::span<const Index> chosen, std::span<double> out) {
    const Index count = std::ssize(scales);
    std::vector<Index> picks;
    for (Index k = 0; k < count; ++k) {
      const Index point = chosen[k] - path.first_point;
      if (point >= 0 && point < path.points) picks.push_back(point * count + k);
    }
    if (picks.empty()) return;
    const std::vector<double> standardised = form(picks);
    for (Index m = 0; m < std::ssize(picks); ++m) {
      const Index k = picks[m] % count;
      scaling.unstandardise(&standardised[m * path.terms], scales[k],
                            out.subspan(k * std::ssize(out) / count, 1 + path.terms));
    }
  });
}

}  // namespace glmsweep::detail
