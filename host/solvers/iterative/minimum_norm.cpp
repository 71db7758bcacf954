#include "host/solvers/iterative/minimum_norm.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "host/solvers/core/row_factor.hpp"
#include "host/solvers/core/singular_system.hpp"
#include "host/solvers/iterative/warm_start.hpp"

namespace glmsweep::detail {
namespace {

/// The rank that second moments can resolve, which is also all that a Hessian can.
Index rank_of_moments(Backend& backend, const SplitMoments& merged, Index split, Index terms) {
  const Index size = merged.size();
  const Matrices moments(backend, size, size);
  const Matrices vectors(backend, terms, terms);
  const Buffer<double> spectrum(backend, terms);
  merged.merge(split, false, moments.all());
  backend.launch(Transpose{moments.view(), vectors.view()}, terms, terms);
  backend.eigen(vectors.all(), spectrum.data());

  const std::vector<double> values = spectrum.download();
  const double noise =
      std::numeric_limits<double>::epsilon() * static_cast<double>(terms + 64) * values.back();
  return values.end() - std::ranges::upper_bound(values, noise);
}

void remove_null_space(const Spectrum& spectrum, const Scaling& scaling, std::span<double> beta) {
  const Index terms = std::ssize(beta) - 1;
  for (Index k = 0; k < terms; ++k) {
    if (spectrum.values[k] > 0) continue;
    const double* v = &spectrum.vectors[k * terms];
    double along = 0;
    for (Index j = 0; j < terms; ++j) along += v[j] * beta[1 + j] * scaling.sd[j];
    for (Index j = 0; j < terms; ++j) {
      if (scaling.sd[j] == 0) continue;
      const double change = -along * v[j] / scaling.sd[j];
      beta[1 + j] += change;
      beta[0] -= change * scaling.centre(j);
    }
  }
}

}  // namespace

void minimise_norms(Objective& objective, Fits& fits) {
  const GridPath& path = objective.path();
  if (path.terms == 0) return;
  const Problem& problem = objective.problem();
  const Design design(problem, path.terms, Precision::float64);
  const Moments& moments = design.moments();
  const SplitMoments merged(problem, moments, design.scalings());
  std::optional<SplitFactors> factors;
  std::vector<ModelId> moved;
  for (Index split = 0; split < problem.splits(); ++split) {
    const Scaling& scaling = objective.scaling(split);
    const Index free_terms = scaling.count_free(path.terms);
    const Index resolved = rank_of_moments(problem.backend, merged, split, path.terms);
    if (resolved >= free_terms) continue;

    // Moments cannot tell a weak direction from a null one. The rows can.
    if (!factors)
      factors.emplace(problem,
                      std::array{MeasuredMatrix{problem.matrix, moments, design.scalings()}});
    const Matrices factor = factors->of_split(split, scaling.train_weight);
    const SingularSystem system(problem.backend, factor.view(), factor.view().top(1), path.terms,
                                scaling);
    const ModelId id{split, path.points - 1};
    Fit& fit = fits.fit(path, id);
    fit.is_nearly_collinear = system.spectrum().rank() > resolved;
    fit.is_rank_deficient = system.spectrum().rank() < free_terms;
    if (!fit.is_rank_deficient) continue;
    for (Index k = 0; k < fits.outputs; ++k) {
      remove_null_space(system.spectrum(), scaling, fits.beta(path, id, k));
      if (!problem.has_intercept()) fits.beta(path, id, k)[0] = 0;
    }
    moved.push_back(id);
  }
  measure_on_rows(objective, moved, fits);
}

}  // namespace glmsweep::detail
