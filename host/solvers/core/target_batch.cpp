#include "host/solvers/core/target_batch.hpp"

#include "host/spec/terms.hpp"

namespace glmsweep::detail {

TargetBatch::TargetBatch(const Design& design)
    : design_(design),
      moments_(&design.moments()),
      scalings_(design.scalings()),
      entry_(scalings_.back().target()) {}

TargetBatch::TargetBatch(const Design& design, Index first, Index count)
    : design_(design), first_(first), count_(count), moments_(&own_moments_) {
  const Problem& problem = design.problem();
  const Target& target = problem.target();
  values_.resize(target.rows() * count);
  constexpr Index kRowsPerJob = 64;
  run_jobs(problem.backend, ceil_div(target.rows(), kRowsPerJob), [&](Index job) {
    const Index end = std::min(target.rows(), (job + 1) * kRowsPerJob);
    for (Index k = 0; k < count; ++k) {
      const auto [own, column] = target.locate(first + k);
      for (Index i = job * kRowsPerJob; i < end; ++i)
        values_[i * count + k] = own->value(i, column);
    }
  });
  placed_ = Buffer<double>(problem.backend, values_);
  placement_.emplace(problem.backend, MatrixView::row_major(values_.data(), target.rows(), count),
                     PlacedRows{MatrixView::row_major(placed_.data(), target.rows(), count)});
  matrix_.emplace(problem.backend, *placement_, list_terms(count, 1), problem.partition, target);
  const Problem of_targets = problem.on(*matrix_);
  own_moments_ = measure_moments(of_targets, count);
  own_scalings_ = scale_splits(of_targets, own_moments_);
  scalings_ = own_scalings_;
  for (Index k = 0; k < count; ++k) check_target_range(scale(problem.splits() - 1, k).divisor());
}

std::vector<MeasuredMatrix> TargetBatch::tiles() const {
  std::vector<MeasuredMatrix> all{
      {design_.problem().matrix, design_.moments(), design_.scalings()}};
  if (matrix_) all.push_back({*matrix_, own_moments_, own_scalings_});
  return all;
}

TargetScalars TargetBatch::scalars(Index split, Index k) const {
  const Index j = entry_ + k;
  const EntryScale own = scale(split, k);
  const double stretch = 1 / (own.divisor() * moments_->scale[j]);
  double squares = 0;
  const Split segments = design_.problem().segments_of(split);
  for (Index s = segments.test_begin; s < segments.test_end; ++s) {
    const Segment& segment = moments_->segments[s];
    const double shift = (segment.pivot[j] - own.base - own.offset) * moments_->scale[j];
    squares += segment.weight * (segment.variance[j] + square(segment.mean[j] + shift));
  }
  const double weight = scalings_[split].test_weight;
  return {own.divisor(), own.sd > 0 ? 1.0 : 0.0,
          weight > 0 ? squares / weight * stretch * stretch : 0};
}

void TargetBatch::with_design(Index k, const std::function<void(const Design&)>& use) const {
  if (matrix_) return use(design_.with_target(first_ + k));
  use(design_);
}

void TargetBatch::measure_products() {
  if (!matrix_) return;
  const Problem& problem = design_.problem();
  Backend& backend = problem.backend;
  const Index height = design_.moments().size();
  const Index width = own_moments_.size();
  merged_.emplace(problem, own_moments_, own_scalings_);
  products_ = Matrices(backend, height, width, problem.segments());
  products_.zero();

  // The product is large, so the threads share each tile's and need no sums of their own.
  constexpr Index kMinTileRows = 1024;
  const Index most = std::max(
      batch_size(backend.tuning().batch_bytes, height + width, kMinTileRows),
      problem.matrix.block_rows(problem.all_rows(), problem.matrix.tile_doubles(height) + width));
  const Index block_rows = std::min(most, problem.matrix.rows());
  const Matrices targets(backend, aligned(width), block_rows);
  for (Index s = 0; s < problem.segments(); ++s) {
    const auto x = problem.matrix.scaled(design_.moments().scaling(s));
    const auto y = matrix_->scaled(own_moments_.scaling(s));
    const auto add = [&](RowBlock block) {
      const Mat own = targets.view().block(0, 0, width, block.rows);
      y->gather(block.first, own);
      // Each launch multiplies by the root of the weights.
      for (int k = 0; k < 2 && problem.is_weighted(); ++k) {
        backend.launch(WeighRows<double>{own, problem.weights(s) + block.first, own}, block.rows,
                       width);
      }
      x->multiply_transposed(block, Op::transposed, own, 1, products_[s]);
    };
    const RowRange rows = problem.segment(s);
    x->for_each_block(rows, std::min(block_rows, rows.size()), add, Precision::float64,
                      Sharing::calls);
  }
  problem.sum_over_ranks(products_.data(), products_.size());
  problem.tracker.count_passes(1);
}

Mats TargetBatch::rhs(const SplitMoments& merged, Index first_split, Index splits, bool held_out,
                      Mats moments, Matrices& room) const {
  if (!matrix_) return moments.block(0, entry_, design_.terms(), 1);
  room = Matrices(design_.problem().backend, products_.view().rows, products_.view().cols, splits);
  merged.merge(products_.all(), *merged_, first_split, held_out, room.all());
  return room.all().block(0, 0, design_.terms(), count_);
}

}  // namespace glmsweep::detail
