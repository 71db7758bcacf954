#include "host/solvers/passes.hpp"

#include "host/plan/memory.hpp"

namespace glmsweep::detail {
namespace {

void measure_some_hessians(Objective& objective, Mat all_models, std::span<const Index> slots,
                           std::span<const Index> split_of, Mats hessians) {
  const Problem& problem = objective.problem();
  Backend& backend = problem.backend;
  const Index lanes = backend.tuning().lanes;
  const Index size = objective.size();
  const Index count = std::ssize(slots);
  const Index tile_rows = objective.tile_rows(count + size);
  const Buffer<Index> picks(backend, slots);
  const Buffer<Index> splits(backend, split_of);
  const Matrices models(backend, aligned(size), count);
  const Matrices z(backend, tile_rows, count, lanes);
  const Matrices weighed(backend, aligned(size), tile_rows, lanes);
  Matrices sums(backend, size, size, count * lanes);
  sums.zero();

  // H = X' diag(w * curvature) X, where X includes the constant 1.
  backend.launch(PickColumns{all_models, picks.data(), models.view().top(size)}, count, size);
  objective.predict(models.view().top(size), splits.data(), z.all(),
                    [&](const Tile& tile, const Predictions& predictions, int lane) {
                      backend.launch(Curvatures{predictions, objective.frames().scalars},
                                     predictions.items(), predictions.chunk_width());
                      const Mat rows = weighed[lane].block(0, 0, size, tile.values.cols);
                      for (Index k = 0; k < count; ++k) {
                        backend.launch(
                            WeighRows{tile.values.top(size), predictions.z.column(k), rows},
                            rows.cols, size);
                        backend.add_gram(rows, sums[k * lanes + lane]);
                      }
                    });
  for (Index k = 0; k < count; ++k) {
    const Mat hessian = hessians[slots[k]];
    backend.launch(SumSymmetric{sums.all().slice(k * lanes, lanes), hessian}, size, size);
    problem.collective.sum(backend, hessian.data, size * size);
  }
}

}  // namespace

GradientPass::GradientPass(Objective& objective, Index most_models) : objective_(objective) {
  Backend& backend = objective.problem().backend;
  const Index lanes = backend.tuning().lanes;
  const Index tile_rows = objective.tile_rows(most_models);
  chunks_ = ceil_div(tile_rows, backend.tuning().chunk_rows);
  z_ = Matrices(backend, tile_rows, most_models, lanes);
  partials_ = Buffer<double>(
      backend, lanes * most_models * (aligned(objective.terms()) + chunks_ * kPassExtras));
  out_ = Matrices(backend, objective.terms() + kPassExtras, most_models);
}

Mat GradientPass::run(Mat models, const Index* split_of) {
  const Problem& problem = objective_.problem();
  Backend& backend = problem.backend;
  const Index lanes = backend.tuning().lanes;
  const Index terms = objective_.terms();
  const Index count = models.cols;
  const Mats gradients{
      {partials_.data(), terms, count, aligned(terms)}, lanes, aligned(terms) * count};
  const Mats sums{{gradients[lanes].data, kPassExtras, count, kPassExtras},
                  lanes * chunks_,
                  kPassExtras * count};
  backend.zero(partials_.data(),
               (sums[sums.count].data - partials_.data()) * Index{sizeof(double)});

  objective_.predict(models, split_of, z_.all(),
                     [&](const Tile& tile, const Predictions& predictions, int lane) {
                       backend.launch(Residuals{predictions, sums.slice(lane * chunks_, chunks_)},
                                      predictions.items(), predictions.chunk_width());
                       backend.multiply(Op::plain, {tile.values.top(terms)}, Op::plain,
                                        {predictions.z}, 1, {gradients[lane]});
                     });
  const Mat out = out_.view().columns(0, count);
  backend.launch(CollectPass{gradients, sums, out}, count, out.rows);
  problem.collective.sum(backend, out.data, out.rows * count);
  problem.tally.count_batch(count);
  return out;
}

void measure_hessians(Objective& objective, Mat models, std::span<const Index> slots,
                      std::span<const Index> split_of, Mats hessians) {
  const Tuning& tuning = objective.problem().backend.tuning();
  const Index count = std::ssize(slots);
  const Index most =
      batch_size(tuning.batch_bytes, tuning.lanes * objective.size() * objective.size(), count);
  for (Index first = 0; first < count; first += most) {
    const Index some = std::min(most, count - first);
    measure_some_hessians(objective, models, slots.subspan(first, some),
                          split_of.subspan(first, some), hessians);
  }
  objective.problem().tally.count_hessians(count);
}

}  // namespace glmsweep::detail
