#include "host/select/metrics.hpp"

namespace glmsweep::detail {

std::vector<Average> average_losses(Backend& backend, Metric metric, Mat z, Index outputs,
                                    Truth truth) {
  const ScoredRows all{z, outputs, backend.tuning().chunk_rows};
  const Buffer<Average> on_device(backend, all.items());
  backend.launch(AverageLosses{all, metric, truth, on_device.data()}, all.items(),
                 lesser(z.rows, all.chunk_rows));
  const std::vector<Average> parts = on_device.download();
  std::vector<Average> averages(all.models());
  for (Index item = 0; item < all.items(); ++item) averages[item / all.chunks()].merge(parts[item]);
  return averages;
}

std::vector<double> average_areas(Backend& backend, Mat z, Index outputs, Truth truth) {
  // A ranked row, a copy for the sort, and a running sum.
  constexpr Index kDoublesPerRow = 5;
  // More sorts at once than this would only take more memory.
  const Index most =
      backend.tuning().reads_host_memory ? Index{4} * backend.tuning().workers : 4096;
  const Index batch =
      batch_size(backend.tuning().batch_bytes / 2, kDoublesPerRow * z.rows, std::min(z.cols, most));
  const MatricesOf<RankedRow> all_rows(backend, z.rows, batch);
  const Matrices scratch(backend, z.rows, batch);
  const Buffer<double> on_device(backend, z.cols);
  for (const auto& [first, count] : in_batches(z.cols, batch)) {
    const Matrix<RankedRow> rows = all_rows.view().columns(0, count);
    backend.launch(ListRows{z.columns(first, count), rows}, count, z.rows);
    backend.sort(rows);
    backend.launch(MeasureAreas{rows, outputs, first, truth.target, truth.weight, scratch.view(),
                                on_device.data()},
                   count, z.rows);
  }
  const std::vector<double> areas = on_device.download();
  std::vector<double> means;
  for (Index first = 0; first < z.cols; first += outputs) {
    Average classes;
    for (Index c = first; c < first + outputs; ++c) {
      if (areas[c] >= 0) classes.merge({1, areas[c], 0});
    }
    means.push_back(classes.weight > 0 ? classes.mean : kNoScore);
  }
  return means;
}

std::vector<double> average_areas(Backend& backend, Collective& collective, Mat z, Index outputs,
                                  Truth truth) {
  if (collective.ranks() == 1) return average_areas(backend, z, outputs, truth);
  const auto gather = [&](const double* column) {
    return collective.all_gather(to_host(backend, column, z.rows));
  };
  const Buffer<double> labels(backend, gather(truth.target));
  const Buffer<double> weights(backend, gather(truth.weight));
  const Index first = outputs * collective.share_start(z.cols / outputs, collective.rank());
  const Index end = outputs * collective.share_start(z.cols / outputs, collective.rank() + 1);
  Matrices keys(backend, labels.size(), end - first);
  for (Index j = 0; j < z.cols; ++j) {
    const std::vector<double> column = gather(z.column(j));
    if (j >= first && j < end) keys.upload(column, (j - first) * labels.size());
  }
  return collective.all_gather(
      average_areas(backend, keys.view(), outputs, {truth.family, labels.data(), weights.data()}));
}

std::vector<Average> merge_ranks(Collective& collective, std::span<const Average> own) {
  std::vector<double> values;
  for (const Average& part : own)
    values.insert(values.end(), {part.weight, part.mean, part.squares});
  values = collective.all_gather(std::move(values));
  std::vector<Average> merged(own.size());
  for (size_t k = 0; 3 * k < values.size(); ++k) {
    merged[k % own.size()].merge({values[3 * k], values[3 * k + 1], values[3 * k + 2]});
  }
  return merged;
}

}  // namespace glmsweep::detail
