#include "host/solvers/gram/ridge_qr.hpp"

#include <algorithm>

namespace glmsweep::detail {

/// For unequal penalty weights: least squares on the factor stacked under sqrt(lambda penalty).
/// Returns one target's coefficients after another.
std::vector<double> RidgeQr::solve_stacked(Mat factor, const Scaling& scaling, const GridPath& path,
                                           double lambda, bool is_wide) const {
  Backend& backend = design_.problem().backend;
  constexpr double kShareOfLightest = 1e-3;
  const Index terms = path.terms;
  // A slight penalty keeps collinear unpenalised terms finite, and near their least norm. On wide
  // data the penalised terms could stand in for them, so it must be far below all real penalties.
  double slight = 1e-6;
  std::vector<double> weights;
  for (Index j = 0; j < terms; ++j) {
    const double root = std::sqrt(penalty_at(lambda, scaling.ridge_weight(path, j)));
    weights.push_back(scaling.sd[j] == 0 ? 1 : root);
    if (is_wide && weights[j] > 0) slight = std::min(slight, kShareOfLightest * weights[j]);
  }
  std::ranges::replace(weights, 0.0, slight);
  const Buffer<double> roots(backend, weights);
  const Index size = factor.rows;
  const Matrices rows(backend, size, 2 * terms);
  const Matrices reduced(backend, size, size);
  const Matrices beta(backend, terms, targets_.size());
  backend.launch(StackPenalty{factor, roots.data(), rows.view()}, terms, size);
  factor_rows(backend, rows.view(), reduced.view());
  backend.launch(Transpose{targets_.rows_of_targets(reduced.view()), beta.view()}, targets_.size(),
                 terms);
  backend.solve_triangular(Op::transposed, reduced.all().block(0, 0, terms, terms), beta.all());
  return beta.download();
}

void RidgeQr::solve(const GridPath& path, std::span<const ModelId> models,
                    std::span<Fits> fits) const {
  const Problem& problem = design_.problem();
  std::vector<std::vector<Index>> points(problem.splits());
  for (const ModelId& id : models) points[id.split].push_back(id.point);

  const Index full_fit = problem.partition.full_fit();
  std::optional<Spectrum> of_full_fit;
  run_jobs(problem.backend, problem.splits(), [&](Index split) {
    if (points[split].empty()) return;
    std::optional<Spectrum> spectrum = solve_split(path, split, points[split], fits);
    if (split == full_fit) of_full_fit = std::move(spectrum);
  });
  for (Index k = 0; of_full_fit && k < targets_.size(); ++k) {
    targets_.with_design(k, [&](const Design& own) {
      refine_least_squares(own.problem(), own.scalings()[full_fit], *of_full_fit,
                           fits[k].beta(path, {full_fit, path.points - 1}));
    });
  }
}

std::optional<Spectrum> RidgeQr::solve_split(const GridPath& path, Index split,
                                             std::span<const Index> points,
                                             std::span<Fits> fits) const {
  const Problem& problem = design_.problem();
  const Scaling& scaling = design_.scalings()[split];
  const Matrices factor = factors_.of_split(split, scaling.train_weight);
  const auto write = [&](Index k, Index point, const double* standardised) {
    scaling.unstandardise(standardised, targets_.scale(split, k),
                          fits[k].beta(path, {split, point}));
  };
  WeightRange weights;
  weights.add(scaling, path);
  const bool is_uniform = weights.least >= weights.most;
  const Split rows = problem.partition.of_all_ranks().rows_of(split);
  const bool is_wide = scaling.count_free(path.terms) + 1 >= rows.training_rows();
  std::vector<Index> spectral;
  std::vector<double> lambdas;
  for (const Index point : points) {
    const double lambda = path.lambdas[point];
    if (is_uniform || lambda == 0) {
      spectral.push_back(point);
      lambdas.push_back(penalty_at(lambda, weights.most));
      continue;
    }
    const std::vector<double> betas = solve_stacked(factor.view(), scaling, path, lambda, is_wide);
    for (Index k = 0; k < targets_.size(); ++k) write(k, point, betas.data() + k * path.terms);
  }
  if (spectral.empty()) return {};

  const SingularSystem system(problem.backend, factor.view(),
                              targets_.rows_of_targets(factor.view()), path.terms, scaling);
  for (Index k = 0; k < targets_.size(); ++k) {
    const std::vector<double> betas = system.solve(lambdas, k);
    for (Index m = 0; m < std::ssize(spectral); ++m) write(k, spectral[m], &betas[m * path.terms]);
  }
  if (path.lambdas[spectral.back()] > 0) return {};
  for (Fits& own : fits) {
    own.fit(path, {split, spectral.back()}).is_rank_deficient =
        system.spectrum().rank() < scaling.count_free(path.terms);
  }
  return system.spectrum();
}

}  // namespace glmsweep::detail
