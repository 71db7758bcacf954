#include "host/solvers/iterative/null_fit.hpp"

#include <algorithm>

#include "host/solvers/iterative/newton.hpp"
#include "host/solvers/iterative/separation.hpp"
#include "host/solvers/iterative/warm_start.hpp"

namespace glmsweep::detail {
namespace {

constexpr Index kMaxNullPasses = 500;

}  // namespace

Fits fit_unpenalised(const Design& design, const GridPath& path) {
  const Problem& problem = design.problem();
  const std::vector<Index> kept = path.penalty.always_selected_terms();
  const Design part = design.with_terms(kept);
  const GridPath alone{
      path.degree, std::ssize(kept), path.penalty.on_terms(kept).at_infinity(), {0}, 0, 1};
  Objective objective(part, alone, Reads::many);
  const Store store(objective, problem.splits());
  std::vector<Job> jobs;
  for (Index split = 0; split < problem.splits(); ++split) jobs.push_back({split, split, 0, {}});
  solve_patiently(objective, store, jobs, nullptr, kNullTolerance, kMaxNullPasses);

  Fits small(problem.splits(), 1, problem.outputs(), alone.terms);
  const std::vector<double> vectors = store.download_certified();
  for (Index split = 0; split < problem.splits(); ++split) {
    objective.write(&vectors[split * objective.size()], {split, 0}, small);
  }
  if (problem.traits().may_separate() && !kept.empty()) find_separation(objective, small);

  Fits fits(problem.splits(), 1, problem.outputs(), path.terms);
  fits.fits = small.fits;
  const GridPath whole{path.degree, path.terms, Penalty(), {0}, 0, 1};
  for (const ModelId id : all_models(problem, 0, 1)) {
    // A separated fit has run off towards infinity, which is no place to start from.
    if (!small.fit(alone, id).is_separated) scatter_terms(small, alone, id, kept, fits, whole);
  }
  return fits;
}

double lambda_max(const Design& design, const GridPath& path) {
  Fits fits = fit_unpenalised(design, path);
  const GridPath at_one{path.degree, path.terms, path.penalty, {1}, 0, 1};
  Objective objective(design, at_one, Reads::few);
  const ModelId full_fit{design.problem().partition.full_fit(), 0};
  const std::vector<double> kkt_ratios = measure_on_rows(objective, {&full_fit, 1}, fits).back();
  return kkt_ratios.empty() ? 0 : std::ranges::max(kkt_ratios) * (1 + kNullTolerance);
}

void copy_point(const Fits& from, Index from_point, Fits& to, Index to_point) {
  const Index width = std::min(from.width, to.width);
  for (Index split = 0; split < from.splits(); ++split) {
    if (to.fits[split * to.points + to_point].stage == Stage::formed) continue;
    for (Index k = 0; k < from.outputs; ++k) {
      std::copy_n(from.model(split, from_point) + k * from.width, width,
                  to.model(split, to_point) + k * to.width);
    }
  }
}

}  // namespace glmsweep::detail
