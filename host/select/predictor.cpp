#include "host/select/predictor.hpp"

namespace glmsweep::detail {

Matrices Predictor::upload(Index count, const std::function<void(Index, double*)>& copy,
                           std::span<const Index> unseen) const {
  const Index height = aligned(terms_ + 1);
  const Index columns = count * outputs_;
  std::vector<double> values(height * columns);
  std::vector<double> model(outputs_ * (terms_ + 1));
  for (Index j = 0; j < columns; ++j) {
    if (j % outputs_ == 0) copy(j / outputs_, model.data());
    const double* beta = model.data() + j % outputs_ * (terms_ + 1);
    std::copy_n(beta + 1, terms_, &values[j * height]);
    values[j * height + terms_] = beta[0];
  }
  for (const Index c : unseen) {
    for (Index j = c; j < columns; j += outputs_) values[j * height + terms_] = kUnseenMark;
  }
  return {x_.backend(), height, columns, values};
}

void Predictor::project(Mat models, RowRange rows, Mat z) {
  Backend& backend = x_.backend();
  if (!unscaled_) unscaled_ = x_.scaled(ColumnScaling(terms_));
  x_.multiply(*unscaled_, rows, models.top(terms_ + 1), z);
  if (x_.offsets() != nullptr) {
    // SumParts only reads its parts.
    auto* offsets = const_cast<double*>(x_.offsets()) + rows.begin;
    backend.launch(SumParts<double>{{{offsets, z.rows, z.cols, 0}}, 1, z});
  }
  if (outputs_ == 1) return;
  const Index columns = z.cols / outputs_ * kSoftmaxColumns;
  const Matrices scratch(backend, batch_size(block_bytes(), columns, z.rows), columns);
  for (const auto& [first, count] : in_batches(z.rows, scratch.view().rows)) {
    // Few models get short chunks, so that the device is full. A warp needs 32 rows.
    const Index filling = ceil_div(count * (z.cols / outputs_), backend.tuning().full_teams);
    const Index chunk = std::min(std::max<Index>(filling, 32), backend.tuning().chunk_rows);
    const ScoredRows all{z.block(first, 0, count, z.cols), outputs_, chunk};
    backend.launch(LogProbabilities{all, {scratch.view().top(count), kSoftmaxColumns, chunk}},
                   all.items(), lesser(count, chunk) * outputs_);
  }
}

void Predictor::project(Mat models, RowRange rows,
                        const std::function<void(RowRange, const Matrices&)>& use) {
  const Index height = batch_size(block_bytes(), models.cols, rows.size());
  Matrices z;
  for (const auto& [first, count] : in_batches(rows.size(), height)) {
    const RowRange block{rows.begin + first, rows.begin + first + count};
    if (z.view().rows != count) z = Matrices(x_.backend(), count, models.cols);
    project(models, block, z.view());
    use(block, z);
  }
}

void Predictor::predict(Mat models, RowRange rows, std::span<const Index> order, double* out,
                        Index width) {
  const auto mean_of = [&](double z) {
    if (outputs_ > 1) return std::exp(z);
    return with_family(family_, [&](auto family) { return family.mean(z); });
  };
  project(models, rows, [&](RowRange block, const Matrices& z) {
    const std::vector<double> values = z.download();
    const Index workers = x_.workers(Sharing::blocks);
    x_.for_each_block(block, ceil_div(block.size(), workers), [&](RowBlock part) {
      for (Index i = part.first; i < part.first + part.rows; ++i) {
        const double* own = &values[i - block.begin];
        for (Index j = 0; j < models.cols; ++j)
          out[order[i] * width + j] = mean_of(own[j * block.size()]);
      }
    });
  });
}

}  // namespace glmsweep::detail
