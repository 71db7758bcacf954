#include "host/solvers/ridge_qr.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/solvers/row_factor.hpp"

namespace glmsweep::detail {
namespace {

/// The singular value that rounding alone could give this direction. The data's own rounding is
/// relative to its entries, which are large against their spread if the mean is far from 0.
double noise_floor(const double* direction, const Scaling& scaling, Index terms, double largest) {
  double offsets = 0;
  for (Index j = 0; j < terms; ++j) {
    if (scaling.unit[j] > 0) offsets += square(direction[j] * scaling.centre(j) / scaling.unit[j]);
  }
  return std::numeric_limits<double>::epsilon() *
         (largest * static_cast<double>(terms + 64) + 2 * std::sqrt(offsets));
}

/// The SVD of a split's standardised terms, from their factor.
class SingularSystem {
 public:
  SingularSystem(Backend& backend, Mat factor, Index terms, const Scaling& scaling)
      : backend_(backend), vectors_(backend, terms, terms) {
    // X = Q R and Q' y = z. With R = U diag(sigma) V', U' z is all that is needed of y.
    const Matrices r(backend, terms, terms);
    const Matrices z(backend, terms, 1);
    const Matrices u(backend, terms, terms);
    const Matrices vt(backend, terms, terms);
    const Matrices projections(backend, terms, 1);
    const Buffer<double> values(backend, terms);
    backend.launch(Transpose{factor, r.view()}, terms, terms);
    backend.launch(Transpose{factor.block(factor.rows - 1, 0, 1, terms), z.view()}, 1, terms);
    backend.svd(r.view(), u.view(), values.data(), vt.view());
    backend.multiply(Op::transposed, u.all(), Op::plain, z.all(), 0, projections.all());
    backend.launch(Transpose{vt.view(), vectors_.view()}, terms, terms);

    projections_ = projections.download();
    spectrum_ = {values.download(), vectors_.download()};
    const double largest = spectrum_.values[0];
    for (Index k = 0; k < terms; ++k) {
      const double floor = noise_floor(&spectrum_.vectors[k * terms], scaling, terms, largest);
      if (spectrum_.values[k] <= floor) spectrum_.values[k] = 0;
    }
  }

  /// beta = V diag(sigma / (sigma^2 + lambda)) U' z, one lambda after another.
  std::vector<double> solve(std::span<const double> lambdas) const {
    const Index terms = std::ssize(projections_);
    std::vector<double> filtered;
    for (const double lambda : lambdas) {
      for (Index k = 0; k < terms; ++k) {
        const double sigma = spectrum_.values[k];
        filtered.push_back(sigma > 0 ? projections_[k] / (sigma + lambda / sigma) : 0);
      }
    }
    const Matrices right(backend_, terms, std::ssize(lambdas), filtered);
    const Matrices beta(backend_, terms, std::ssize(lambdas));
    backend_.multiply(Op::plain, vectors_.all(), Op::plain, right.all(), 0, beta.all());
    return beta.download();
  }

  const Spectrum& spectrum() const { return spectrum_; }

 private:
  Backend& backend_;
  Matrices vectors_;
  Spectrum spectrum_;
  std::vector<double> projections_;
};

/// For unequal penalty weights: least squares on the factor stacked under sqrt(lambda penalty).
std::vector<double> solve_stacked(Backend& backend, Mat factor, Index terms, const double* penalty,
                                  double lambda) {
  const Index size = factor.rows;
  const Matrices rows(backend, size, 2 * terms);
  const Matrices reduced(backend, size, size);
  const Matrices beta(backend, terms, 1);
  backend.launch(StackPenalty{factor, penalty, lambda, rows.view()}, terms, size);
  factor_rows(backend, rows.view(), reduced.view());
  backend.launch(Transpose{reduced.view().block(size - 1, 0, 1, terms), beta.view()}, 1, terms);
  backend.solve_triangular(Op::transposed, reduced.all().block(0, 0, terms, terms), beta.all());
  return beta.download();
}

}  // namespace

void RidgeQr::solve(const GridPath& path, std::span<const ModelId> models, Fits& fits) {
  if (segment_factors_.size() == 0) segment_factors_ = factor_segments(problem_, moments_);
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
      factor_split(problem_, segment_factors_, merged_, split, scaling.train_weight);
  const bool is_uniform = std::ranges::all_of(std::span(scaling.penalty).first(path.terms),
                                              [](double w) { return w == 0 || w == 1; });
  std::vector<Index> spectral;
  std::vector<double> lambdas;
  for (const Index point : points) {
    const double lambda = path.lambdas[point];
    if (is_uniform || lambda == 0) {
      spectral.push_back(point);
      lambdas.push_back(lambda);
      continue;
    }
    const std::vector<double> beta =
        solve_stacked(backend, factor.view(), path.terms, merged_.penalty().column(split), lambda);
    scaling.unstandardise(beta.data(), fits.beta(path, {split, point}));
  }
  if (spectral.empty()) return {};

  const SingularSystem system(backend, factor.view(), path.terms, scaling);
  const std::vector<double> betas = system.solve(lambdas);
  for (Index k = 0; k < std::ssize(spectral); ++k) {
    scaling.unstandardise(&betas[k * path.terms], fits.beta(path, {split, spectral[k]}));
  }
  if (lambdas.back() > 0) return {};
  const Index rank = path.terms - std::ranges::count(system.spectrum().values, 0.0);
  fits.fit(path, {split, spectral.back()}).is_rank_deficient =
      rank < scaling.count_free(path.terms);
  return system.spectrum();
}

}  // namespace glmsweep::detail
