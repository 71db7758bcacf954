#include "host/solvers/lasso_paths.hpp"

#include <algorithm>

#include "host/plan/memory.hpp"
#include "host/solvers/basis_memory.hpp"
#include "host/solvers/gram_sums.hpp"

namespace glmsweep::detail {
namespace {

/// The standardised training moments of these terms, padded with zeros, and of the target.
void measure_own_gram(const Design& design, Index split, std::vector<Index> terms, Mat out) {
  const Problem& problem = design.problem();
  const Scaling& scaling = design.scalings()[split];
  const double per_row = 1 / std::sqrt(scaling.train_weight);
  Frame frame(out.rows - kTileExtras);
  std::ranges::fill(frame.scale, 0);
  for (Index j = 0; j < std::ssize(terms); ++j) {
    frame.centre[j] = scaling.centre(terms[j]);
    if (scaling.unit[terms[j]] > 0) frame.scale[j] = per_row / scaling.unit[terms[j]];
  }
  frame.centre.back() = scaling.centre(scaling.target());
  frame.scale.back() = per_row / scaling.target_unit();
  terms.resize(frame.terms(), 0);

  const TileSource source = problem.source.with_terms(terms);
  const Index tile_rows = source.tile_rows(problem.all_rows(), frame.size());
  const GramSums sums(problem, frame.size(), tile_rows, 1, Precision::float64);
  const Split rows = problem.partition.in_rows(problem.partition.splits[split]);
  TileStream stream(source, frame);
  for (const RowRange range : {RowRange{0, rows.test_begin}, RowRange{rows.test_end, rows.end}}) {
    stream.for_each(range, std::min(tile_rows, source.tile_rows(range, frame.size())),
                    [&](const Tile& tile, int lane) {
                      sums.add(0, tile.values, source.is_weighted() ? tile.weight : nullptr, lane);
                    });
  }
  sums.finish(0, out);
}

void follow_some(const Design& design, const GridPath& path, const TermSets& sets,
                 std::span<const Index> splits, Index terms, Fits& fits) {
  const Problem& problem = design.problem();
  Backend& backend = problem.backend;
  const Index count = std::ssize(splits);
  const Matrices moments(backend, terms + kTileExtras, terms + kTileExtras, count);
  std::vector<double> ridge(terms * count, kLeftOut);
  std::vector<double> lasso(terms * count);
  std::vector<double> standardised(terms * path.points * count);
  std::vector<TargetScalars> scalars;
  for (Index k = 0; k < count; ++k) {
    const Scaling& scaling = design.scalings()[splits[k]];
    const std::vector<Index>& set = sets[splits[k]];
    measure_own_gram(design, splits[k], set, moments[k]);
    scalars.push_back({scaling.target_unit(), 0, 0});
    for (Index j = 0; j < std::ssize(set); ++j) {
      if (scaling.unit[set[j]] == 0) continue;
      ridge[k * terms + j] = scaling.ridge_weight(path, set[j]);
      lasso[k * terms + j] = scaling.lasso_weight(path, set[j]);
      standardised[k * terms * path.points + j] = fits.beta(path, {splits[k], 0})[1 + set[j]] *
                                                  scaling.unit[set[j]] / scaling.target_unit();
    }
  }
  backend.synchronize();
  problem.tally.count_passes(count);
  problem.tally.end_phase("moments");

  const Matrices ridge_weights(backend, terms, count, ridge);
  const Matrices lasso_weights(backend, terms, count, lasso);
  const Buffer<double> lambdas(backend, path.lambdas);
  const Buffer<TargetScalars> of_target(backend, scalars);
  Matrices coefficients(backend, terms, path.points, count);
  coefficients.upload(standardised);
  follow_paths(problem,
               {moments.all().block(0, 0, terms, terms),
                moments.all().block(0, terms + 1, terms, 1), ridge_weights.view(),
                lasso_weights.view(), lambdas.data(), of_target.data(), coefficients.all()});
  standardised = coefficients.download();

  for (Index k = 0; k < count; ++k) {
    const std::vector<Index>& set = sets[splits[k]];
    std::vector<double> whole(path.terms);
    for (Index point = 0; point < path.points; ++point) {
      const double* own = &standardised[(k * path.points + point) * terms];
      for (Index j = 0; j < std::ssize(set); ++j) whole[set[j]] = own[j];
      design.scalings()[splits[k]].unstandardise(whole.data(), fits.beta(path, {splits[k], point}));
    }
  }
  problem.tally.end_phase("solve");
}

}  // namespace

void follow_paths(const Problem& problem, const GaussianBatch& batch) {
  // Solving further costs little here, and makes a model all but independent of its path.
  constexpr double kMargin = 0.1;
  Backend& backend = problem.backend;
  const Index terms = batch.terms();
  const Index paths = batch.splits() * batch.targets();
  const Index most =
      batch_size(backend.tuning().batch_bytes / 4, BasisMemory::footprint(terms), paths);
  const BasisMemory bases(backend, terms, most);
  problem.tally.use_method("active-set");
  for (Index first = 0; first < paths; first += most) {
    backend.launch(FollowPaths{batch, first, bases.view(), kMargin * problem.tolerance()},
                   std::min(most, paths - first), terms * terms);
    problem.tally.finish_models(0);
  }
}

bool affords_own_grams(const Problem& problem, Index terms) {
  constexpr Index kMostTerms = 8192;
  const Tuning& tuning = problem.backend.tuning();
  return terms <= kMostTerms &&
         (tuning.lanes + 2) * terms * terms * Index{sizeof(double)} <= tuning.memory_bytes / 4;
}

void follow_paths_on_sets(const Design& design, const GridPath& path, const TermSets& sets,
                          Fits& fits) {
  std::vector<Index> splits;
  Index terms = 0;
  for (Index split = 0; split < std::ssize(sets); ++split) {
    if (!sets[split].empty()) splits.push_back(split);
    terms = std::max(terms, std::ssize(sets[split]));
  }
  const Index count = std::ssize(splits);
  const Index most = batch_size(design.problem().backend.tuning().batch_bytes,
                                terms * (terms + path.points), count);
  for (Index first = 0; first < count; first += most) {
    follow_some(design, path, sets, std::span(splits).subspan(first, std::min(most, count - first)),
                terms, fits);
  }
}

}  // namespace glmsweep::detail
