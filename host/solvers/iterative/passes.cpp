#include "host/solvers/iterative/passes.hpp"

namespace glmsweep::detail {
namespace {

template <class Real>
MatricesOf<Real> predictors_for(const Objective& objective, Index block_rows, Index columns) {
  const Problem& problem = objective.problem();
  if (objective.couples_rows()) return {problem.backend, aligned(problem.matrix.rows()), columns};
  return {problem.backend, block_rows, columns, objective.workers()};
}

void measure_some_hessians(Objective& objective, Mat all_models, std::span<const Index> slots,
                           std::span<const Index> replicate_of, Mats hessians) {
  Backend& backend = objective.problem().backend;
  const Index workers = objective.workers();
  const Index width = objective.width();
  const Index count = std::ssize(slots);
  const Index columns = count * objective.outputs();
  const Index order = hessians.first.rows;
  const bool is_coupled = order > width;
  const Index of_tile = is_coupled ? order : objective.problem().matrix.tile_doubles(order);
  const Index block_rows =
      objective.block_rows(columns + count * softmax_columns(objective.problem()) + of_tile);
  const Buffer<Index> picks(backend, slots);
  const Buffer<Index> splits(backend, replicate_of);
  const Matrices packed(backend, aligned(width), columns);
  const Matrices z = predictors_for<double>(objective, block_rows, columns);
  const Matrices softmax(backend, block_rows, count * softmax_columns(objective.problem()),
                         workers);
  const Matrices expanded(backend, aligned(order), is_coupled ? block_rows : 0, workers);
  const GramSums sums(backend, order, of_tile > 0 ? block_rows : 0, count, workers,
                      objective.precision());

  // H = X' diag(w * curvature) X, where X includes the constant 1.
  const Mat blocks = packed.view().top(width);
  backend.launch(PickColumns<double>{all_models, picks.data(), blocks}, columns, width);
  const auto add = [&](RowBlock block, Mat curvatures) {
    for (Index k = 0; k < count; ++k) {
      const Mat own = curvatures.columns(k * objective.outputs(), objective.outputs());
      if (!is_coupled) {
        objective.matrix().add_gram(block, own.data, sums, k);
        continue;
      }
      const Mat rows = expanded[block.worker].block(0, 0, order, block.rows);
      backend.launch(ExpandRows{objective.matrix().dense(block).top(width), own, rows}, rows.cols,
                     width);
      sums.add(k, rows, nullptr, block.worker);
    }
  };
  if (objective.couples_rows()) {
    const DesignMatrix& x = objective.problem().matrix;
    const Mat all = z.view().top(x.rows());
    objective.predict_all(blocks, block_rows, all);
    RiskScanner(x, count).run(objective.scan_of(RiskOutput::curvatures, all, splits.data()));
    objective.for_each_block(block_rows, Precision::float64,
                             [&](RowBlock block) { add(block, block.of(all)); });
  } else {
    objective.predict<double>(
        blocks, splits.data(), z.all(), [&](RowBlock block, const Predictions<double>& all) {
          backend.launch(Curvatures{all, objective.scalings(), softmax[block.worker], is_coupled},
                         all.items(), all.chunk_width());
          add(block, all.z);
        });
  }
  for (Index k = 0; k < count; ++k) {
    sums.finish(k, hessians[slots[k]]);
    objective.problem().sum_over_ranks(hessians[slots[k]].data, order * order);
    if (is_coupled) backend.launch(CoupleClasses{hessians[slots[k]], width}, order, width);
  }
}

/// Cox's exact Hessian, as its products with the unit vectors.
void multiply_out_hessian(Objective& objective, Mat model, Index replicate, Mat hessian) {
  const Problem& problem = objective.problem();
  Backend& backend = problem.backend;
  const Index rows = problem.matrix.rows();
  const Index width = objective.width();
  const Index workers = objective.workers();
  const Index most = batch_size(backend.tuning().batch_bytes, rows + workers * width,
                                std::min(width, backend.tuning().full_columns));
  const Index block_rows = objective.block_rows(most, Precision::float64);
  const Matrices point(backend, aligned(rows), 1);
  const Matrices z(backend, aligned(rows), most);
  Matrices parts(backend, width, most, workers);
  const Buffer<Index> replicates(backend, std::vector(most, replicate));
  const Buffer<Index> places(backend, std::vector<Index>(most, 0));
  const RiskScanner scanner(problem.matrix, most);
  objective.predict_all(model, block_rows, point.view());
  for (const auto& [first, count] : in_batches(width, most)) {
    std::vector<double> ones(width * count);
    for (Index k = 0; k < count; ++k) ones[k * width + first + k] = 1;
    const Matrices units(backend, width, count, ones);
    const Mat own = z.view().block(0, 0, rows, count);
    objective.predict_all(units.view(), block_rows, own);
    ScanRisks<double> scan = objective.scan_of(RiskOutput::products, own, replicates.data());
    scan.points = point.view();
    scan.places = places.data();
    scanner.run(scan);
    parts.zero();
    const Mats sums = parts.all().block(0, 0, width, count);
    objective.for_each_block(block_rows, Precision::float64, [&](RowBlock block) {
      objective.matrix().multiply_transposed(block, Op::plain, block.of(own), 1,
                                             sums[block.worker].top(objective.terms()));
    });
    backend.launch(SumParts<double>{sums, 0, hessian.columns(first, count)});
  }
}

}  // namespace

GradientPass::GradientPass(Objective& objective, Index max_models)
    : objective_(objective),
      block_rows_(objective.block_rows(
          max_models * (objective.outputs() + softmax_columns(objective.problem())))),
      chunks_(ceil_div(block_rows_, objective.chunk_rows())) {
  Backend& backend = objective.problem().backend;
  const Index outputs = objective.outputs();
  if (objective.couples_rows()) scanner_.emplace(objective.problem().matrix, max_models);
  const Float32Passes float32 = objective.float32_passes();
  if (float32 != Float32Passes::all) exact_ = make_scratch<double>(max_models);
  if (float32 != Float32Passes::none) narrow_ = make_scratch<float>(max_models);
  const Index each = outputs * aligned(objective.terms()) + chunks_ * (kLossEntries + outputs);
  partials_ = Buffer<double>(backend, objective.workers() * max_models * each);
  out_ = Matrices(backend, objective.size() + kLossEntries, max_models);
}

Index GradientPass::footprint(const Problem& problem, Index terms) {
  const Index workers = problem.matrix.workers(sharing_for(problem, terms));
  const Index outputs = problem.outputs();
  return outputs * (terms + 1) * (2 + workers + (problem.matrix.is_sparse() ? 1 : 0)) +
         workers * problem.backend.tuning().min_tile_rows * (outputs + softmax_columns(problem)) +
         (problem.traits().is_survival ? 3 * problem.max_rows() : 0);
}

template <class Real>
GradientPass::Scratch<Real> GradientPass::make_scratch(Index max_models) const {
  Backend& backend = objective_.problem().backend;
  const Index workers = objective_.workers();
  const Index columns = max_models * objective_.outputs();
  return {
      {backend, aligned(objective_.width()), columns},
      predictors_for<Real>(objective_, block_rows_, columns),
      {backend, block_rows_, max_models * softmax_columns(objective_.problem()), workers},
      {backend, aligned(objective_.terms()), std::is_same_v<Real, float> ? columns : 0, workers}};
}

template <class Real>
void GradientPass::add_blocks(const Scratch<Real>& scratch, Mat vectors, const Index* picks,
                              const Index* replicate_of, Mats gradients, Mats sums) {
  Backend& backend = objective_.problem().backend;
  const Index terms = objective_.terms();
  const Index columns = gradients.first.cols;
  const Matrix<Real> blocks = scratch.blocks.view().block(0, 0, objective_.width(), columns);
  backend.launch(PickColumns<Real>{vectors, picks, blocks}, columns, blocks.rows);
  const auto add = [&](RowBlock block, Matrix<Real> residuals) {
    if constexpr (std::is_same_v<Real, float>) {
      const Mat32 part = scratch.products[block.worker].block(0, 0, terms, columns);
      objective_.matrix().multiply_transposed(block, residuals, 0, part);
      backend.launch(SumParts<float>{{part}, 1, gradients[block.worker]});
    } else {
      objective_.matrix().multiply_transposed(block, Op::plain, residuals, 1,
                                              gradients[block.worker]);
    }
  };
  if (scanner_) {
    const Matrix<Real> z =
        scratch.z.view().block(0, 0, objective_.problem().matrix.rows(), columns);
    objective_.predict_all(blocks, block_rows_, z);
    ScanRisks<Real> scan = objective_.scan_of(RiskOutput::residuals, z, replicate_of);
    scan.sums = sums[0];
    scanner_->run(scan);
    return objective_.for_each_block(
        block_rows_, std::is_same_v<Real, float> ? Precision::float32 : Precision::float64,
        [&](RowBlock block) { add(block, block.of(z)); });
  }
  objective_.predict<Real>(
      blocks, replicate_of, scratch.z.all(), [&](RowBlock block, const Predictions<Real>& all) {
        const Mats own = sums.slice(block.worker * chunks_, chunks_);
        backend.launch(all.outputs == 1
                           ? Kernel{Residuals<Real>{all, own}}
                           : Kernel{SoftmaxResiduals<Real>{all, objective_.scalings().shares,
                                                           scratch.softmax[block.worker], own}},
                       all.items(), all.chunk_width());
        add(block, all.z);
      });
}

Mat GradientPass::run(Mat vectors, const Index* picks, const Index* replicate_of, Index models,
                      Index float32_models) {
  const Problem& problem = objective_.problem();
  Backend& backend = problem.backend;
  const Index workers = objective_.workers();
  const Index terms = objective_.terms();
  const Index columns = models * objective_.outputs();
  const Index entries = kLossEntries + objective_.outputs();
  const Mats gradients{
      {partials_.data(), terms, columns, aligned(terms)}, workers, aligned(terms) * columns};
  const Mats sums{
      {gradients[workers].data, entries, models, entries}, workers * chunks_, entries * models};
  backend.zero(partials_.data(),
               (sums[sums.count].data - partials_.data()) * Index{sizeof(double)});
  const auto add = [&](const auto& scratch, Index first, Index count) {
    if (count == 0) return;
    const Index outputs = objective_.outputs();
    add_blocks(scratch, vectors, picks + first, replicate_of + first,
               gradients.block(0, first * outputs, terms, count * outputs),
               sums.block(0, first, entries, count));
  };
  add(narrow_, 0, float32_models);
  add(exact_, float32_models, models - float32_models);

  const Mat out = out_.view().columns(0, models);
  backend.launch(CollectPass{gradients, sums, out}, columns, objective_.width());
  problem.sum_over_ranks(out.data, out.rows * models);
  problem.tracker.count_batch(models);
  return out;
}

void measure_hessians(Objective& objective, Mat models, std::span<const Index> slots,
                      std::span<const Index> replicate_of, Mats hessians, Hessian kind) {
  const Tuning& tuning = objective.problem().backend.tuning();
  const Index count = std::ssize(slots);
  objective.problem().tracker.count_hessians(count);
  if (objective.couples_rows() && kind == Hessian::exact) {
    for (Index k = 0; k < count; ++k)
      multiply_out_hessian(objective, models.columns(slots[k], 1), replicate_of[k],
                           hessians[slots[k]]);
    return;
  }
  const Index each = tuning.workers * hessians.stride + GradientPass::footprint(objective);
  for (const auto& [first, some] : in_batches(count, batch_size(tuning.batch_bytes, each, count))) {
    measure_some_hessians(objective, models, slots.subspan(first, some),
                          replicate_of.subspan(first, some), hessians);
  }
}

}  // namespace glmsweep::detail
