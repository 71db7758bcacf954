#include "host/solvers/core/row_factor.hpp"

#include <algorithm>
#include <cmath>

namespace glmsweep::detail {
namespace {

/// Takes in any number of rows, and holds them as a factor and at most `room` rows more.
class RowStack {
 public:
  RowStack(Backend& backend, Index size, Index room)
      : backend_(backend), rows_(backend, size, size + room) {}

  /// Where to write the next `count` rows.
  Mat append(Index count) {
    if (used_ + count > rows_.view().cols) reduce_to(rows_.view().columns(0, rows_.view().rows));
    used_ += count;
    return rows_.view().columns(used_ - count, count);
  }

  void reduce_to(Mat factor) {
    factor_rows(backend_, rows_.view().columns(0, used_), factor);
    used_ = factor.cols;
  }

 private:
  Backend& backend_;
  Matrices rows_;
  Index used_ = 0;
};

}  // namespace

void factor_segment(const Problem& problem, const ColumnScaling& coordinates, RowRange range,
                    Mat factor) {
  Backend& backend = problem.backend;
  const Index size = coordinates.size();
  const Index workers = backend.tuning().workers;
  const Index block_rows = problem.matrix.block_rows(range, 3 * size);
  // Several rows a column between reductions keep the cost of the carried factor small.
  const Index room = std::max(block_rows, batch_size(backend.tuning().batch_bytes / workers, size,
                                                     std::min(4 * size, range.size())));
  std::vector<RowStack> stacks;
  stacks.reserve(workers);
  for (Index worker = 0; worker < workers; ++worker) stacks.emplace_back(backend, size, room);

  const auto x = problem.matrix.scaled(coordinates);
  x->for_each_block(range, block_rows, [&](RowBlock block) {
    backend.launch(WeighRows<double>{x->dense(block), problem.matrix.weights() + block.first,
                                     stacks[block.worker].append(block.rows)},
                   block.rows, size);
  });
  const Matrices parts(backend, size, size, workers);
  backend.run_workers([&](int worker) { stacks[worker].reduce_to(parts[worker]); });

  stacks.clear();
  factor_rows(backend, {parts.data(), size, size * workers, size}, factor);
  if (problem.collective.ranks() == 1) return;

  const auto everyone = problem.collective.all_gather(to_host(backend, factor.data, size * size));
  const Matrices stacked(backend, size, std::ssize(everyone) / size, everyone);
  factor_rows(backend, stacked.view(), factor);
}

void factor_rows(Backend& backend, Mat rows, Mat factor) {
  const Matrices upright(backend, rows.cols, rows.rows);
  if (rows.cols > 0) backend.launch(Transpose{rows, upright.view()}, rows.rows, rows.cols);
  factor_upright(backend, upright.view(), factor);
}

void factor_upright(Backend& backend, Mat upright, Mat factor) {
  const Index size = upright.cols;
  const auto reduce = [&](Mat part) {
    if (part.rows > 0) backend.qr(part);
    backend.launch(Transpose{part, factor, true}, size, size);
  };
  const Index max_rows = std::max(backend.tuning().max_qr_entries / size, 2 * size);
  if (upright.rows <= max_rows) return reduce(upright);

  // Each block of rows is stacked under the R of all rows before it.
  const Matrices stack(backend, max_rows, size);
  for (Index first = 0, carried = 0; first < upright.rows; carried = size) {
    const Index count = std::min(max_rows - carried, upright.rows - first);
    if (carried > 0) backend.launch(Transpose{factor, stack.view().top(size)}, size, size);
    backend.launch(ShiftDiagonal{upright.block(first, 0, count, size), 0,
                                 stack.view().block(carried, 0, count, size)},
                   size, count);
    reduce(stack.view().top(carried + count));
    first += count;
  }
}

Matrices factor_segments(const Problem& problem, const Moments& moments) {
  Matrices factors(problem.backend, moments.size(), moments.size(), problem.partition.segments());
  for (Index s = 0; s < problem.partition.segments(); ++s) {
    factor_segment(problem, moments.scaling(s), problem.segment(s), factors[s]);
    problem.tracker.finish_models(0);
  }
  problem.tracker.count_passes(1);
  return factors;
}

Matrices factor_split(const Problem& problem, const Matrices& segments, const SplitMoments& merged,
                      Index split, double train_weight) {
  constexpr Index kSegmentsAtOnce = 12;
  const Index size = segments.view().rows;
  const Tuning& tuning = problem.backend.tuning();
  const Index at_once = batch_size(tuning.batch_bytes / tuning.workers, size * size,
                                   std::min(kSegmentsAtOnce, segments.all().count));
  RowStack stack(problem.backend, size, size * at_once);
  for (Index s = 0; s < segments.all().count; ++s) {
    if (!problem.partition.splits[split].trains(s)) continue;
    problem.backend.launch(ShiftRows{segments[s], merged.change(), s, split,
                                     1 / std::sqrt(train_weight), stack.append(size)},
                           size, size);
  }
  Matrices factor(problem.backend, size, size);
  stack.reduce_to(factor.view());
  return factor;
}

}  // namespace glmsweep::detail
