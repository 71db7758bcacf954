#include "host/solvers/normal_equations.hpp"

#include "host/plan/memory.hpp"

namespace glmsweep::detail {

RidgeSpectra::RidgeSpectra(Backend& backend, const GaussianBatch& batch)
    : backend_(backend),
      vectors_(backend, batch.terms(), batch.terms(), batch.splits()),
      values_(backend, batch.terms() * batch.splits()) {
  backend.launch(BuildSpectral{batch, vectors_.all()}, values_.size(), batch.terms());
  backend.eigen(vectors_.all(), values_.data());
  backend.launch(RestoreScales{batch.ridge, vectors_.all()}, values_.size(), batch.terms());
  values_on_host_ = values_.download();
}

std::vector<double> RidgeSpectra::solve(const GaussianBatch& batch,
                                        std::span<const double> lambdas) const {
  const Index terms = batch.terms();
  const Index models = batch.coefficients.first.cols;
  const Matrices projections(backend_, terms, batch.targets(), batch.splits());
  const Matrices filtered(backend_, terms, models, batch.splits());

  // R A R = V diag(d) V', so beta = R V diag(1 / (d + lambda)) V' R c.
  backend_.multiply(Op::transposed, vectors_.all(), Op::plain, batch.sides, 0, projections.all());
  backend_.launch(
      FilterSpectrum{projections.all(), values_.data(), -1, batch.lambdas, filtered.all()},
      batch.splits() * models, terms);
  backend_.multiply(Op::plain, vectors_.all(), Op::plain, filtered.all(), 0, batch.coefficients);

  const std::vector<double>& d = values_on_host_;
  std::vector<double> conditions;
  for (Index k = 0; k < batch.splits(); ++k) {
    for (const double lambda : lambdas) {
      const double least = d[k * terms] + lambda;
      conditions.push_back(least > 0 ? (d[(k + 1) * terms - 1] + lambda) / least : kInfinity);
    }
  }
  return conditions;
}

std::vector<double> solve_by_cholesky(Backend& backend, const GaussianBatch& batch) {
  const Tuning& tuning = backend.tuning();
  const Index terms = batch.terms();
  const Index columns = kSystemColumns + batch.targets();
  const Index all = batch.splits() * batch.points();
  const Index most = tuning.lanes * batch_size(tuning.tile_bytes, terms * (terms + columns),
                                               ceil_div(all, tuning.lanes));
  const Matrices all_systems(backend, terms, terms, most);
  const Matrices all_sides(backend, terms, columns, most);
  const Buffer<int> failed(backend, most);
  const Buffer<double> conditions(backend, all);

  for (Index first = 0; first < all; first += most) {
    const Index count = std::min(most, all - first);
    const Mats systems = all_systems.all().slice(0, count);
    const Mats sides = all_sides.all().slice(0, count);
    const Mats unknowns = sides.block(0, kProbe, terms, columns - kProbe);
    backend.launch(BuildSystems{batch, first, systems, sides}, count * terms, terms);
    backend.cholesky(systems, failed.data());
    backend.solve_triangular(Op::plain, systems, unknowns);
    backend.solve_triangular(Op::transposed, systems, unknowns);
    backend.launch(ReadSystems{batch, first, systems, sides, failed.data(), conditions.data()},
                   count, terms * batch.targets());
  }
  return conditions.download();
}

}  // namespace glmsweep::detail
