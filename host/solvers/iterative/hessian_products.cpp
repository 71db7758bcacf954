#include "host/solvers/iterative/hessian_products.hpp"

#include <algorithm>

namespace glmsweep::detail {

HessianProducts::HessianProducts(Objective& objective, Index models, Index columns)
    : objective_(objective),
      backend_(objective.problem().backend),
      keeps_curvature_(objective.couples_rows() ||
                       models * curvature_footprint(objective.problem()) <=
                           curvature_room(objective.problem())) {
  const Problem& problem = objective.problem();
  const Index workers = objective.workers();
  const Index height = aligned(objective.width());
  const Index of_models = models * objective.outputs();
  const Index most = std::max(of_models, columns);
  const Index of_softmax = models * softmax_columns(problem);
  objective.matrix().cache(Precision::float32);
  block_rows_ = objective.block_rows((most + of_softmax + (keeps_curvature_ ? 0 : of_models)) / 2,
                                     Precision::float32);
  points_ = {backend_, height, of_models};
  curvature_ = keeps_curvature_
                   ? MatricesOf<float>(backend_, aligned(problem.matrix.rows()), of_models)
                   : MatricesOf<float>(backend_, block_rows_, of_models, workers);
  if (objective.couples_rows()) {
    all_z_ = {backend_, aligned(problem.matrix.rows()), models};
    scanner_.emplace(problem.matrix, models);
  }
  directions_ = {backend_, height, most};
  z_ = {backend_, block_rows_, most, workers};
  softmax_ = {backend_, block_rows_, of_softmax, workers};
  parts_ = {backend_, height, most, workers};
  out_ = {backend_, objective.width(), most};
}

void HessianProducts::move_to(Mat vectors, const SlotList& list) {
  point_columns_ = list.size() * objective_.outputs();
  point_replicates_ = list.replicate_of;
  const Mat32 narrow = points();
  backend_.launch(PickColumns<float>{vectors, list.slots_on_device, narrow}, narrow.cols,
                  narrow.rows);
  if (!keeps_curvature_) return;
  const RoughProducts rough(backend_);
  objective_.for_each_block(block_rows_, Precision::float32, [&](RowBlock block) {
    measure_curvature(block, curvature_.view().block(block.first, 0, block.rows, point_columns_));
  });
  objective_.problem().tracker.count_passes(list.size());
}

Mat32 HessianProducts::curvature_of(Index place) const {
  return curvature_.view().block(0, place * objective_.outputs(),
                                 objective_.problem().matrix.rows(), objective_.outputs());
}

void HessianProducts::measure_curvature(RowBlock block, Mat32 out) const {
  const Predictions<float> all = objective_.predict(block, points(), point_replicates_, out);
  if (scanner_) return;
  backend_.launch(RowCurvatures{all, objective_.scalings().shares, softmax_[block.worker]},
                  all.items(), all.chunk_width());
}

Mat32 HessianProducts::curvature_on(RowBlock block) const {
  if (keeps_curvature_) return curvature_.view().block(block.first, 0, block.rows, point_columns_);
  measure_curvature(block, curvature_[block.worker]);
  return curvature_[block.worker];
}

std::vector<std::pair<Index, Index>> HessianProducts::training_runs(const SlotList& list,
                                                                    RowBlock block) const {
  // Each run reads the block again, which costs as much as a few columns do.
  const Index min_gap =
      ceil_div(objective_.problem().backend.tuning().full_columns / 6, objective_.outputs());
  std::vector<std::pair<Index, Index>> runs;
  for (Index item = 0; item < list.size(); ++item) {
    const Split rows = objective_.problem().partition.rows_of(
        objective_.designs().split_of(list.job(item).replicate));
    const bool is_held_out = rows.tests(block.first) && rows.tests(block.first + block.rows - 1);
    if (is_held_out || block.first >= rows.end) continue;
    if (runs.empty() ||
        item - runs.back().first - runs.back().second >= std::max<Index>(min_gap, 1))
      runs.emplace_back(item, 0);
    runs.back().second = item + 1 - runs.back().first;
  }
  return runs;
}

Mat HessianProducts::multiply(const SlotList& list) {
  const RoughProducts rough(backend_);
  const Index outputs = objective_.outputs();
  const Mat32 vectors = directions(list.size() * outputs);
  objective_.problem().tracker.count_passes(list.size());
  if (scanner_) return multiply_hazards(list, vectors);
  const Mat products = sum_rows(vectors.cols, [&](RowBlock block, Mat32 sum) {
    const Mat32 curvature = curvature_on(block);
    for (const auto& [first, count] : training_runs(list, block)) {
      const Predictions<float> all =
          objective_.predict(block, vectors.columns(first * outputs, count * outputs),
                             list.replicate_of + first, z_[block.worker]);
      backend_.launch(ApplyCurvature{all, objective_.scalings().scalars, curvature,
                                     list.places + first, softmax_[block.worker]},
                      all.items(), all.chunk_width());
      objective_.matrix().multiply_transposed(block, all.z, 1,
                                              sum.columns(first * outputs, count * outputs));
    }
  });
  return {products.data, objective_.size(), list.size(), objective_.size()};
}

Mat HessianProducts::multiply_hazards(const SlotList& list, Mat32 vectors) {
  const Mat32 z = on_all_rows(vectors.cols);
  objective_.predict_all(vectors, block_rows_, z);
  ScanRisks<float> scan = objective_.scan_of(RiskOutput::products, z, list.replicate_of);
  scan.points = curvature_.view();
  scan.places = list.places;
  scanner_->run(scan);
  return sum_rows(z.cols, [&](RowBlock block, Mat32 sum) {
    objective_.matrix().multiply_transposed(block, block.of(z), 1, sum);
  });
}

Mat HessianProducts::diagonals() {
  const auto squares = objective_.squared_matrix();
  const Index models = point_columns_ / objective_.outputs();
  if (scanner_) {
    const Mat32 z = on_all_rows(models);
    backend_.launch(SumParts<float, float>{{curvature_.view().block(0, 0, z.rows, models)}, 0, z});
    scanner_->run(objective_.scan_of(RiskOutput::curvatures, z, point_replicates_));
  }
  const Mat sums = sum_rows(point_columns_, [&](RowBlock block, Mat32 sum) {
    if (scanner_) return squares->multiply_transposed(block, block.of(on_all_rows(models)), 1, sum);
    const Predictions<float> all =
        objective_.describe(block, points(), point_replicates_,
                            z_[block.worker].block(0, 0, block.rows, point_columns_));
    backend_.launch(WeighCurvatures{all, objective_.scalings().scalars, curvature_on(block)},
                    all.items(), all.chunk_width());
    squares->multiply_transposed(block, all.z, 1, sum);
  });
  objective_.problem().tracker.count_passes(models);
  return {sums.data, objective_.size(), models, objective_.size()};
}

Mat HessianProducts::multiply_moments(Index columns) {
  const Buffer<Index> full_fit(backend_,
                               std::vector(columns, objective_.problem().partition.full_fit()));
  objective_.problem().tracker.count_passes(ceil_div(columns, objective_.outputs()));
  return sum_rows(columns, [&](RowBlock block, Mat32 sum) {
    Predictions<float> all =
        objective_.predict(block, directions(columns), full_fit.data(), z_[block.worker]);
    all.outputs = 1;
    backend_.launch(ApplyCurvature{all, objective_.scalings().scalars, {}, nullptr, {}},
                    all.items(), all.chunk_width());
    objective_.matrix().multiply_transposed(block, all.z, 1, sum);
  });
}

Mat HessianProducts::sum_rows(Index columns, const std::function<void(RowBlock, Mat32)>& add) {
  const Index width = objective_.width();
  const Index height = parts_.view().ld;
  const Mats32 parts{
      {parts_.data(), width, columns, height}, objective_.workers(), height * columns};
  backend_.zero(parts_.data(), parts.count * parts.stride * Index{sizeof(float)});
  objective_.for_each_block(block_rows_, Precision::float32,
                            [&](RowBlock block) { add(block, parts[block.worker]); });
  const Mat out = out_.view().columns(0, columns);
  backend_.launch(SumParts<float>{parts, 0, out});
  objective_.problem().sum_over_ranks(out.data, width * columns);
  return out;
}

}  // namespace glmsweep::detail
