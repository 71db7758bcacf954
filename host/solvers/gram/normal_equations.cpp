#include "host/solvers/gram/normal_equations.hpp"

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

std::vector<double> RidgeSpectra::conditions(std::span<const double> lambdas) const {
  const Index terms = vectors_.view().rows;
  const std::vector<double>& d = values_on_host_;
  std::vector<double> conditions;
  for (Index k = 0; k < vectors_.all().count; ++k) {
    for (const double lambda : lambdas) {
      const double least = d[k * terms] + lambda;
      conditions.push_back(least > 0 ? (d[(k + 1) * terms - 1] + lambda) / least : kInfinity);
    }
  }
  return conditions;
}

Matrices RidgeSpectra::project(Mats rhs) const {
  return product(backend_, Op::transposed, vectors(), Op::plain, rhs);
}

// beta = W diag(1 / (d + lambda)) W' c
void RidgeSpectra::solve(Mats projections, const double* lambdas, Mats coefficients) const {
  const Mat shape = coefficients.first;
  const Matrices filtered(backend_, shape.rows, shape.cols, coefficients.count);
  backend_.launch(FilterSpectrum{projections, values(), -1, lambdas, filtered.all()},
                  coefficients.count * shape.cols, shape.rows);
  backend_.multiply(Op::plain, vectors(), Op::plain, filtered.all(), 0, coefficients);
}

std::vector<double> RidgeSpectra::solve_last(std::span<const double> projections,
                                             std::span<const double> lambdas,
                                             std::span<const Index> picks) const {
  const Index terms = vectors_.view().rows;
  const Index targets = std::ssize(projections) / terms;
  const std::span<const double> d = std::span(values_on_host_).last(terms);
  std::vector<double> filtered;
  filtered.reserve(terms * picks.size());
  for (const Index pick : picks) {
    for (Index j = 0; j < terms; ++j) {
      filtered.push_back(projections[pick % targets * terms + j] /
                         (d[j] + lambdas[pick / targets]));
    }
  }
  return product(backend_, vectors_[vectors().count - 1], filtered);
}

std::vector<double> solve_by_cholesky(Backend& backend, const GaussianBatch& batch) {
  const Tuning& tuning = backend.tuning();
  const Index terms = batch.terms();
  const Index columns = kSystemColumns + batch.targets();
  const Index all = batch.splits() * batch.points();
  const Index most = tuning.workers * batch_size(tuning.tile_bytes, terms * (terms + columns),
                                                 ceil_div(all, tuning.workers));
  const Matrices all_systems(backend, terms, terms, most);
  const Matrices all_rhs(backend, terms, columns, most);
  const Buffer<int> failed(backend, most);
  const Buffer<double> conditions(backend, all);

  for (const auto& [first, count] : in_batches(all, most)) {
    const Mats systems = all_systems.all().slice(0, count);
    const Mats rhs = all_rhs.all().slice(0, count);
    const Mats unknowns = rhs.block(0, kProbe, terms, columns - kProbe);
    backend.launch(BuildSystems{batch, first, systems, rhs}, count * terms, terms);
    backend.cholesky(systems, failed.data());
    backend.solve_triangular(Op::plain, systems, unknowns);
    backend.solve_triangular(Op::transposed, systems, unknowns);
    backend.launch(ReadSystems{batch, first, systems, rhs, failed.data(), conditions.data()}, count,
                   terms * batch.targets());
  }
  return conditions.download();
}

}  // namespace glmsweep::detail
