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

void factor_segment(const Problem& problem, ScaledMatrix& x, const ScaledMatrix* below,
                    RowRange range, const double* weights, Mat factor) {
  Backend& backend = problem.backend;
  const Index size = factor.rows;
  const Index workers = problem.matrix.workers(Sharing::blocks);
  const Index block_rows = problem.matrix.block_rows(range, 3 * size);
  // Several rows a column between reductions keep the cost of the carried factor small.
  const Index room =
      std::max(block_rows, batch_size(backend.tuning().batch_bytes / backend.tuning().workers, size,
                                      std::min(4 * size, range.size())));
  std::vector<RowStack> stacks;
  stacks.reserve(workers);
  for (Index worker = 0; worker < workers; ++worker) stacks.emplace_back(backend, size, room);

  x.for_each_block(range, block_rows, [&](RowBlock block) {
    const Mat rows = stacks[block.worker].append(block.rows);
    const auto weigh = [&](Mat tile, Mat out) {
      backend.launch(WeighRows<double>{tile, weights + block.first, out}, block.rows, tile.rows);
    };
    const Mat tile = x.dense(block);
    weigh(tile, rows);
    if (below == nullptr) return;
    const Mat rest = rows.block(tile.rows, 0, size - tile.rows, block.rows);
    below->gather(block.first, rest);
    weigh(rest, rest);
  });
  const Matrices parts(backend, size, size, workers);
  run_jobs(backend, workers, [&](Index worker) { stacks[worker].reduce_to(parts[worker]); });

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

SplitFactors::SplitFactors(const Problem& problem, std::span<const MeasuredMatrix> tiles)
    : problem_(problem), parts_(SegmentRuns::of(problem.segments())) {
  Index size = 0;
  for (const MeasuredMatrix& tile : tiles) {
    size += tiles_.emplace_back(problem, tile.moments, tile.scalings).size();
  }
  factors_ = Matrices(problem.backend, size, size, parts_.segments + parts_.runs());
  for (Index s = 0; s < parts_.segments; ++s) {
    const auto scaled = [&](const MeasuredMatrix& tile) {
      return tile.matrix.scaled(tile.moments.scaling(s));
    };
    const auto below = tiles.size() > 1 ? scaled(tiles[1]) : nullptr;
    factor_segment(problem, *scaled(tiles[0]), below.get(), problem.segment(s), problem.weights(s),
                   factors_[s]);
    problem.tracker.finish_models(0);
  }
  problem.tracker.count_passes(1);
  for (Index run = 0; run < parts_.runs(); ++run) {
    RowStack stack(problem.backend, size, room_for_parts());
    for (Index s = run * parts_.length; s < (run + 1) * parts_.length; ++s) {
      shift(s, &SplitMoments::change_to_runs, run, 1, stack.append(size));
    }
    stack.reduce_to(factors_[parts_.segments + run]);
  }
}

Matrices SplitFactors::of_split(Index split, double train_weight) const {
  const Index size = factors_.view().rows;
  RowStack stack(problem_.backend, size, room_for_parts());
  parts_.for_each_part(problem_.segments_of(split), false, [&](Index part) {
    shift(part, &SplitMoments::change, split, 1 / std::sqrt(train_weight), stack.append(size));
  });
  Matrices factor(problem_.backend, size, size);
  stack.reduce_to(factor.view());
  return factor;
}

void SplitFactors::shift(Index part, Rescaling (SplitMoments::*change)() const, Index to,
                         double multiple, Mat out) const {
  Index top = 0;
  for (const SplitMoments& tile : tiles_) {
    const auto own = [&](Mat rows) { return rows.block(top, 0, tile.size(), rows.cols); };
    problem_.backend.launch(
        ShiftRows{own(factors_[part]), (tile.*change)(), part, to, multiple, own(out)}, out.cols,
        tile.size());
    top += tile.size();
  }
}

Index SplitFactors::room_for_parts() const {
  constexpr Index kPartsAtOnce = 12;
  const Index size = factors_.view().rows;
  const Tuning& tuning = problem_.backend.tuning();
  return size * batch_size(tuning.batch_bytes / tuning.workers, size * size,
                           std::min(kPartsAtOnce, parts_.segments));
}

}  // namespace glmsweep::detail
