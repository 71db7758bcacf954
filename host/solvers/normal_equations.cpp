#include "host/solvers/normal_equations.hpp"

#include "host/plan/memory.hpp"
#include "kernels/buffer.hpp"

namespace glmsweep::detail {

std::vector<double> solve_by_eigen(Backend& backend, const RidgeBatch& batch,
                                   std::span<const double> lambdas) {
  const Index terms = batch.terms;
  const Index splits = batch.moments.count;
  const Matrices vectors(backend, terms, terms, splits);
  const Matrices filtered(backend, terms, batch.points(), splits);
  const Buffer<double> values(backend, terms * splits);

  // R A R = V diag(d) V', so beta = R V diag(1 / (d + lambda)) V' R c.
  backend.launch(BuildSpectral{batch, vectors.all()}, splits * terms, terms);
  backend.eigen(vectors.all(), values.data());
  backend.launch(FilterSpectrum{batch, vectors.all(), values.data(), filtered.all()},
                 splits * terms, terms);
  backend.multiply(Op::plain, vectors.all(), Op::plain, filtered.all(), 0,
                   batch.coefficients.block(0, 0, terms, batch.points()));

  const std::vector<double> d = values.download();
  std::vector<double> conditions;
  for (Index k = 0; k < splits; ++k) {
    for (const double lambda : lambdas) {
      const double least = d[k * terms] + lambda;
      conditions.push_back(least > 0 ? (d[(k + 1) * terms - 1] + lambda) / least : kInfinity);
    }
  }
  return conditions;
}

std::vector<double> solve_by_cholesky(Backend& backend, const RidgeBatch& batch) {
  const Tuning& tuning = backend.tuning();
  const Index terms = batch.terms;
  const Index models = batch.moments.count * batch.points();
  const Index most =
      tuning.lanes * batch_size(tuning.tile_bytes, terms * terms, ceil_div(models, tuning.lanes));
  const Matrices all_systems(backend, terms, terms, most);
  const Matrices all_sides(backend, terms, kSystemColumns, most);
  const Buffer<int> failed(backend, most);
  const Buffer<double> conditions(backend, models);

  for (Index first = 0; first < models; first += most) {
    const Index count = std::min(most, models - first);
    const Mats systems = all_systems.all().slice(0, count);
    const Mats sides = all_sides.all().slice(0, count);
    const Mats unknowns = sides.block(0, 0, terms, kProbe + 1);
    backend.launch(BuildSystems{batch, first, systems, sides}, count * terms, terms);
    backend.cholesky(systems, failed.data());
    backend.solve_triangular(Op::plain, systems, unknowns);
    backend.solve_triangular(Op::transposed, systems, unknowns);
    backend.launch(ReadSystems{batch, first, systems, sides, failed.data(), conditions.data()},
                   count, terms);
  }
  return conditions.download();
}

}  // namespace glmsweep::detail
