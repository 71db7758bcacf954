#include "host/solvers/dual_ridge.hpp"

#include <algorithm>
#include <limits>

#include "host/plan/memory.hpp"
#include "host/solvers/resume.hpp"

namespace glmsweep::detail {

bool affords_dual(const Design& design, const GridPath& path) {
  const Problem& problem = design.problem();
  const auto rows = static_cast<double>(problem.source.rows());
  const double doubles = rows * (static_cast<double>(path.terms) + 4 * rows);
  WeightRange range;
  for (const Scaling& scaling : design.scalings()) range.add(scaling, path);
  return range.is_finite() &&
         doubles * sizeof(double) <= static_cast<double>(problem.backend.tuning().memory_bytes) / 2;
}

void DualRidge::gather(const GridPath& path, Index split, Matrices& z) const {
  const Problem& problem = design_.problem();
  const Scaling& scaling = design_.scalings()[split];
  Frame frame(path.terms);
  for (Index j = 0; j < path.terms; ++j) {
    frame.centre[j] = scaling.centre(j);
    const double root = std::sqrt(scaling.ridge_weight(path, j) * scaling.train_weight);
    frame.scale[j] = scaling.unit[j] > 0 ? 1 / root / scaling.unit[j] : 0;
  }
  const TileStream stream(problem.source, frame);
  const Split rows = problem.partition.in_rows(problem.partition.splits[split]);
  const auto columns = [&](Index begin, Index end) {
    return z.view().block(0, begin, frame.size(), end - begin);
  };
  for (const auto& [begin, end] :
       {std::pair(Index{0}, rows.test_begin), {rows.test_end, rows.end}}) {
    const Mat part = columns(begin, end);
    stream.gather(begin, part);
    if (!problem.source.is_weighted()) continue;
    problem.backend.launch(WeighRows<double>{part, problem.source.weights() + begin, part},
                           part.cols, part.rows);
  }
  for (const Mat unused :
       {columns(rows.test_begin, rows.test_end), columns(rows.end, z.view().cols)}) {
    problem.backend.zero(unused.data, unused.cols * unused.ld * Index{sizeof(double)});
  }
}

DualRidge::Spectra DualRidge::decompose(const GridPath& path, Index first_split, Index splits,
                                        Matrices& z) const {
  constexpr Index kPanels = 8;
  constexpr Index kLeastPanel = 128;
  Backend& backend = design_.problem().backend;
  const Index n = z.view().cols;
  Spectra spectra{{backend, n, n, splits}, {backend, n * splits}};
  spectra.vectors.zero();
  const Mat terms = z.view().top(path.terms);
  const Index panel = std::max(kLeastPanel, ceil_div(n, kPanels));
  for (Index k = 0; k < splits; ++k) {
    gather(path, first_split + k, z);
    // Panels of rows that stop at the diagonal skip most of the upper triangle.
    for (Index first = 0; first < n; first += panel) {
      const Index rows = std::min(panel, n - first);
      backend.multiply(Op::transposed, {terms.columns(first, rows)}, Op::plain,
                       {terms.columns(0, first + rows)}, 0,
                       {spectra.vectors[k].block(first, 0, rows, first + rows)});
    }
    design_.problem().tally.count_passes(1);
    design_.problem().tally.finish_models(0);
  }
  backend.eigen(spectra.vectors.all(), spectra.values.data());
  return spectra;
}

void DualRidge::solve_split(const GridPath& path, Index split, Mat z, Mat vectors,
                            const double* values, const TargetBatch& targets, Index first_target,
                            std::span<Fits> fits) const {
  const Problem& problem = design_.problem();
  Backend& backend = problem.backend;
  const Scaling& scaling = design_.scalings()[split];
  const Target& y = problem.source.target();
  const Split rows = problem.partition.in_rows(problem.partition.splits[split]);
  const Index n = z.cols;
  const Index models = path.points * targets.size();

  std::vector<double> weighed(n * targets.size());
  for (Index i = 0; i < n; ++i) {
    const Index row = problem.partition.order[i];
    const double root = rows.trains(i) ? std::sqrt(y.weight(row) / scaling.train_weight) : 0;
    for (Index k = 0; k < targets.size(); ++k) {
      const EntryScale own = targets.scale(split, k);
      weighed[k * n + i] =
          root * (y.value(row, first_target + k) - own.base - own.offset) / own.divisor();
    }
  }
  const Matrices sides(backend, n, targets.size(), weighed);
  const Buffer<double> lambdas(backend, path.lambdas);
  const Matrices projections(backend, n, targets.size());
  const Matrices filtered(backend, n, models);
  const Matrices alphas(backend, n, models);
  const Matrices scaled(backend, path.terms, models);
  const double noise = std::numeric_limits<double>::epsilon() * static_cast<double>(n + 64);
  backend.multiply(Op::transposed, {vectors}, Op::plain, sides.all(), 0, projections.all());
  backend.launch(FilterSpectrum{projections.all(), values, noise, lambdas.data(), filtered.all()},
                 models, n);
  backend.multiply(Op::plain, {vectors}, Op::plain, filtered.all(), 0, alphas.all());
  backend.multiply(Op::plain, {z}, Op::plain, alphas.all(), 0, scaled.all());

  std::vector<double> roots;
  for (Index j = 0; j < path.terms; ++j) {
    roots.push_back(scaling.unit[j] > 0 ? 1 / std::sqrt(scaling.ridge_weight(path, j)) : 0);
  }
  std::vector<double> standardised = scaled.download();
  for (Index m = 0; m < models; ++m) {
    double* beta = &standardised[m * path.terms];
    for (Index j = 0; j < path.terms; ++j) beta[j] *= roots[j];
    const Index k = m % targets.size();
    const ModelId id{split, m / targets.size()};
    scaling.unstandardise(beta, targets.scale(split, k), fits[k].beta(path, id));
    fits[k].fit(path, id).is_rank_deficient =
        path.has_unpenalised_point() && scaling.count_free(path.terms) >= n;
  }
}

void DualRidge::solve(const TargetBatch& targets, Index first_target, std::span<Fits> fits) {
  const Problem& problem = design_.problem();
  const Index budget = problem.backend.tuning().batch_bytes;
  const Index n = problem.source.rows();
  const Index most = batch_size(budget, n * n, problem.splits());
  problem.tally.use_method("dual");
  for (size_t p = 0; p < paths_.size(); ++p) {
    const GridPath& path = paths_[p];
    Matrices z(problem.backend, aligned(path.terms + kTileExtras), n);
    for (Index first = 0; first < problem.splits(); first += most) {
      const Index count = std::min(most, problem.splits() - first);
      const auto [entry, is_new] = kept_.try_emplace({p, first});
      Spectra& spectra = entry->second;
      if (is_new) spectra = decompose(path, first, count, z);
      for (Index k = 0; k < count; ++k) {
        gather(path, first + k, z);
        solve_split(path, first + k, z.view().top(path.terms), spectra.vectors[k],
                    spectra.values.data() + k * n, targets, first_target, fits);
      }
      if (!is_new) continue;
      kept_bytes_ += spectra.vectors.size() * Index{sizeof(double)};
      if (batches_ == 1 || kept_bytes_ > 4 * budget) kept_.erase(entry);
    }
  }
  problem.tally.end_phase("solve");

  // K squares the condition number, and very unequal penalty weights lose the light terms in it.
  for (Index k = 0; k < targets.size(); ++k) {
    targets.with_design(k, [&](const Design& design) {
      for (const GridPath& path : paths_) {
        certify_on_rows(design, path, all_models(problem, 0, path.points), fits[k]);
        problem.tally.finish_models(path.points * problem.splits());
      }
    });
  }
  problem.tally.end_phase("passes");
}

}  // namespace glmsweep::detail
