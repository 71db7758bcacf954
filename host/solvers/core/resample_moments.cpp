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

/// Each resample's Gram matrix. A half-sample lacks half of the rows and a bootstrap sample a
/// third, so only the rows that it drew are taken from a tile.
class ResampleGrams {
 public:
  ResampleGrams(const Problem& problem, Index size, Index block_rows)
      : problem_(problem),
        block_rows_(block_rows),
        tile_rows_(problem.matrix.is_sparse() ? 0 : block_rows),
        sums_(problem.backend, size, tile_rows_, problem.splits(),
              problem.matrix.workers(Sharing::blocks), Precision::float64),
        picked_(problem.backend, size, tile_rows_, problem.matrix.workers(Sharing::blocks)) {
    if (tile_rows_ == 0) return;
    std::vector<Index> picks;
    std::vector<double> weights;
    for (const auto& [first, rows] : in_batches(problem.matrix.rows(), block_rows)) {
      for (Index k = 0; k < problem.splits(); ++k) {
        for (Index i = 0; i < rows; ++i) {
          if (problem.weight(k, first + i) == 0) continue;
          picks.push_back(i);
          weights.push_back(problem.weight(k, first + i));
        }
        starts_.push_back(std::ssize(picks));
      }
    }
    picks_ = Buffer<Index>(problem.backend, picks);
    weights_ = Buffer<double>(problem.backend, weights);
  }

  void add(const ScaledMatrix& x, RowBlock block) const {
    for (Index k = 0; k < problem_.splits(); ++k) {
      if (tile_rows_ == 0) {
        x.add_gram(block, problem_.weights(k) + block.first, sums_, k);
        continue;
      }
      const Index list = block.first / block_rows_ * problem_.splits() + k;
      const Index first = starts_[list];
      const Mat rows = picked_[block.worker].columns(0, starts_[list + 1] - first);
      if (rows.cols == 0) continue;
      problem_.backend.launch(PickColumns<double>{x.dense(block), picks_.data() + first, rows},
                              rows.cols, rows.rows);
      sums_.add(k, rows, weights_.data() + first, block.worker);
    }
  }

  Matrices finish() const {
    Matrices grams(problem_.backend, sums_.size(), sums_.size(), problem_.splits());
    for (Index k = 0; k < problem_.splits(); ++k) sums_.finish(k, grams[k]);
    return grams;
  }

 private:
  const Problem& problem_;
  Index block_rows_;
  /// It is 0 for a sparse matrix, which has no tiles.
  Index tile_rows_;
  GramSums sums_;
  Matrices picked_;
  /// A list for each split in each block: the drawn rows' places in the block, and their weights.
  std::vector<Index> starts_ = {0};
  Buffer<Index> picks_;
  Buffer<double> weights_;
};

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
      problem.matrix.block_rows(problem.all_rows(), 4 * problem.matrix.tile_doubles(size), sharing);
  Matrices summaries(backend, size, kSummaryColumns, workers * splits);
  summaries.zero();
  std::optional<ResampleGrams> grams;
  if (has_grams) grams.emplace(problem, size, block_rows);
  const auto x = problem.matrix.scaled(moments.scaling(0));
  const auto add = [&](RowBlock block) {
    const Mat weights = block.of(problem.matrix.resample_weights());
    x->add_sums(block, weights, summaries.all().slice(block.worker * splits, splits));
    if (grams) grams->add(*x, block);
  };
  x->for_each_block(problem.all_rows(), block_rows, add, Precision::float64, sharing);
  if (grams) moments.grams = grams->finish();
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
