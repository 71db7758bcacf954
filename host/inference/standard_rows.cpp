#include "host/inference/standard_rows.hpp"

#include <cmath>

#include "host/solvers/core/row_factor.hpp"

namespace glmsweep::detail::inference {

StandardRows::StandardRows(const Design& design)
    : design_(design),
      range_{0, std::ssize(fitted_rows(design.problem().partition))},
      x_(problem().matrix.scaled(standardising(1))) {}

ColumnScaling StandardRows::standardising(double spread) const {
  ColumnScaling columns(terms());
  for (Index j = 0; j < terms(); ++j) {
    columns.centre[j] = scaling().centre(j);
    columns.scale[j] = scaling().sd[j] > 0 ? spread / scaling().sd[j] : 0;
  }
  columns.scale.back() = 0;  // The column of y is not used.
  return columns;
}

void StandardRows::finish_pass() const {
  problem().tracker.count_passes(1);
  problem().tracker.finish_models(0);
}

HostMatrix StandardRows::multiply(const HostMatrix& w) const {
  const Matrices on_device = w.upload(problem().backend);
  const Matrices z(problem().backend, rows(), w.cols);
  problem().matrix.multiply(*x_, range_, on_device.view(), z.view());
  finish_pass();
  return HostMatrix(z);
}

HostMatrix StandardRows::multiply_transposed(const HostMatrix& r) const {
  Backend& backend = problem().backend;
  const DesignMatrix& matrix = problem().matrix;
  const Matrices on_device = r.upload(backend);
  Matrices parts(backend, width(), r.cols, matrix.workers(Sharing::blocks));
  parts.zero();
  x_->for_each_block(range_, matrix.block_rows(range_, x_->doubles_per_row() + r.cols),
                     [&](RowBlock block) {
                       x_->multiply_transposed(block, Op::plain, block.of(on_device.view()), 1,
                                               parts[block.worker]);
                     });
  const Matrices total(backend, width(), r.cols);
  backend.launch(SumParts<double>{parts.all(), 0, total.view()});
  HostMatrix sums(total);
  problem().collective.sum(sums.values);
  return sums;
}

HostMatrix StandardRows::gram(const double* weights) const {
  Backend& backend = problem().backend;
  const DesignMatrix& matrix = problem().matrix;
  const Index block_rows = matrix.block_rows(range_, 2 * matrix.tile_doubles(width()));
  const GramSums parts(backend, width(), matrix.is_sparse() ? 0 : block_rows, 1,
                       matrix.workers(Sharing::blocks), Precision::float64);
  x_->for_each_block(range_, block_rows,
                     [&](RowBlock block) { x_->add_gram(block, weights + block.first, parts, 0); });
  const Matrices total(backend, width(), width());
  parts.finish(0, total.view());
  HostMatrix sums(total);
  problem().collective.sum(sums.values);
  finish_pass();
  return sums;
}

Matrices StandardRows::factor() const {
  const auto x = problem().matrix.scaled(standardising(1 / std::sqrt(scaling().train_weight)));
  Matrices lower(problem().backend, terms() + kTileExtras, terms() + kTileExtras);
  factor_segment(problem(), *x, nullptr, range_, problem().matrix.weights(), lower.view());
  finish_pass();
  return lower;
}

std::vector<std::pair<Index, Index>> StandardRows::column_batches(Index count, Index extra) const {
  constexpr Index kMaxBytes = Index{1} << 29;
  const Tuning& tuning = problem().backend.tuning();
  // Each product is on the device and on the host, and each worker has a part of X' R.
  const Index doubles = 2 * problem().max_rows() + (tuning.workers + 2) * width() + extra;
  const Index size = batch_size(std::min(4 * tuning.batch_bytes, kMaxBytes), doubles, count);
  return in_batches(count, problem().collective.least(size));
}

}  // namespace glmsweep::detail::inference
