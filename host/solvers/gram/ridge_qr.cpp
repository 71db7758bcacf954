#include "host/solvers/gram/ridge_qr.hpp"

#include <algorithm>

#include "host/solvers/core/row_factor.hpp"

namespace glmsweep::detail {
namespace {

/// For unequal penalty weights: least squares on the factor stacked under sqrt(lambda penalty).
std::vector<double> solve_stacked(Backend& backend, Mat factor, const Scaling& scaling,
                                  const GridPath& path, double lambda, bool is_wide) {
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
  const Matrices beta(backend, terms, 1);
  backend.launch(StackPenalty{factor, roots.data(), rows.view()}, terms, size);
  factor_rows(backend, rows.view(), reduced.view());
  backend.launch(Transpose{reduced.view().block(size - 1, 0, 1, terms), beta.view()}, 1, terms);
  backend.solve_triangular(Op::transposed, reduced.all().block(0, 0, terms, terms), beta.all());
  return beta.download();
}

}  // namespace

void RidgeQr::solve(const GridPath& path, std::span<const ModelId> models, Fits& fits) {
  if (!merged_) {
    merged_.emplace(problem_, moments_, scalings_);
    segment_factors_ = factor_segments(problem_, moments_);
  }
  std::vector<std::vector<Index>> points(problem_.splits());
  for (const ModelId& id : models) points[id.split].push_back(id.point);

  const Index full_fit = problem_.partition.full_fit();
  std::optional<Spectrum> of_full_fit;
  run_jobs(problem_.backend, problem_.splits(), [&](Index split) {
    if (points[split].empty()) return;
    std::optional<Spectrum> spectrum = solve_split(path, split, points[split], fits);
    if (split == full_fit) of_full_fit = std::move(spectrum);
  });
  if (of_full_fit) {
    refine_least_squares(problem_, scalings_[full_fit], *of_full_fit,
                         fits.beta(path, {full_fit, path.points - 1}));
  }
}

std::optional<Spectrum> RidgeQr::solve_split(const GridPath& path, Index split,
                                             std::span<const Index> points, Fits& fits) const {
  Backend& backend = problem_.backend;
  const Scaling& scaling = scalings_[split];
  const Matrices factor =
      factor_split(problem_, segment_factors_, *merged_, split, scaling.train_weight);
  WeightRange weights;
  weights.add(scaling, path);
  const bool is_uniform = weights.least >= weights.most;
  const Split rows = problem_.partition.of_all_ranks().rows_of(split);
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
    const std::vector<double> beta =
        solve_stacked(backend, factor.view(), scaling, path, lambda, is_wide);
    scaling.unstandardise(beta.data(), fits.beta(path, {split, point}));
  }
  if (spectral.empty()) return {};

  const SingularSystem system(backend, factor.view(), path.terms, scaling);
  const std::vector<double> betas = system.solve(lambdas);
  for (Index k = 0; k < std::ssize(spectral); ++k) {
    scaling.unstandardise(&betas[k * path.terms], fits.beta(path, {split, spectral[k]}));
  }
  if (path.lambdas[spectral.back()] > 0) return {};
  fits.fit(path, {split, spectral.back()}).is_rank_deficient =
      system.spectrum().rank() < scaling.count_free(path.terms);
  return system.spectrum();
}

}  // namespace glmsweep::detail
