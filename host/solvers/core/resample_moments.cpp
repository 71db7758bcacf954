#include "host/solvers/core/resample_moments.hpp"

namespace glmsweep::detail {
namespace {

/// `segment` is that of all rows. It keeps its pivot and reach, and gets a resample's sums.
void take_resample_sums(Mats summaries, Index split, Segment& segment) {
  // An entry that is constant on the drawn rows is left with a variance of this share of its mean
  // square at most, from rounding. The pivot is a median, so a true variance is far larger.
  constexpr double kRounding = 1e-11;
  const Index size = summaries.first.rows;
  const auto mean_of = [&](Index j, Index column) {
    return summaries[split](j, column) / segment.weight;
  };
  segment.weight = summaries[split](size - kTileExtras, kSum);
  for (Index j = 0; j < size; ++j) {
    segment.mean[j] = mean_of(j, kSum);
    const double variance = mean_of(j, kSumOfSquares) - square(segment.mean[j]);
    segment.variance[j] = variance > kRounding * mean_of(j, kSumOfSquares) ? variance : 0;
  }
}

}  // namespace

Moments measure_resamples(const Problem& problem, Index terms, bool has_grams) {
  Backend& backend = problem.backend;
  const Partition& partition = problem.partition;
  const Partition unsplit{partition.order, partition.bounds, {partition.splits.back()}};
  Moments moments = measure_moments(problem.on(unsplit), terms);
  const Index size = moments.size();
  const Index splits = problem.splits();

  // Without Gram matrices the threads share each product, and need no sums of their own.
  const Sharing sharing = has_grams ? Sharing::blocks : Sharing::calls;
  const Index workers = problem.matrix.workers(sharing);
  const Index block_rows =
      problem.matrix.block_rows(problem.all_rows(), 2 * problem.matrix.tile_doubles(size), sharing);
  Matrices summaries(backend, size, kSummaryColumns, workers * splits);
  summaries.zero();
  std::optional<GramSums> grams;
  if (has_grams) {
    grams.emplace(backend, size, problem.matrix.is_sparse() ? 0 : block_rows, splits, workers,
                  Precision::float64);
    moments.grams = Matrices(backend, size, size, splits);
  }
  const auto x = problem.matrix.scaled(moments.scaling(0));
  const auto add = [&](RowBlock block) {
    const Mat weights = block.of(problem.matrix.resample_weights());
    x->add_sums(block, weights, summaries.all().slice(block.worker * splits, splits));
    for (Index k = 0; grams && k < splits; ++k) x->add_gram(block, weights.column(k), *grams, k);
  };
  x->for_each_block(problem.all_rows(), block_rows, add, Precision::float64, sharing);
  for (Index k = 0; grams && k < splits; ++k) grams->finish(k, moments.grams[k]);
  problem.tracker.count_passes(splits);

  const Index each = size * kSummaryColumns;
  const Mat of_first{summaries.data(), each, splits, each};
  if (workers > 1) {
    const Mat of_second{summaries[splits].data, each, splits, each};
    backend.launch(SumParts<double>{{of_second, workers - 1, each * splits}, 1, of_first});
  }
  std::vector<double> sums = summaries.download(0, each * splits);
  moments.segments.resize(splits, Segment(moments.segments.front()));
  run_jobs(backend, partition.full_fit(), [&](Index k) {
    take_resample_sums({{sums.data(), size, kSummaryColumns, size}, splits, each}, k,
                       moments.segments[k]);
  });
  return moments;
}

}  // namespace glmsweep::detail
