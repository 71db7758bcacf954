#include "host/select/metrics.hpp"

namespace glmsweep::detail {
namespace {

/// Launches make_kernel(rows, out) on each model's chunks, and merges those.
template <class Sums, class MakeKernel>
std::vector<Sums> sum_chunks(Backend& backend, Mat z, Index outputs, MakeKernel make_kernel) {
  const ScoredRows all{z, outputs, backend.tuning().chunk_rows};
  const Buffer<Sums> on_device(backend, all.items());
  backend.launch(make_kernel(all, on_device.data()), all.items(), lesser(z.rows, all.chunk_rows));
  const std::vector<Sums> parts = on_device.download();
  std::vector<Sums> sums(all.models());
  for (Index item = 0; item < all.items(); ++item) sums[item / all.chunks()].merge(parts[item]);
  return sums;
}

std::vector<double> areas_of_own_rows(Backend& backend, Metric metric, Mat z, Index outputs,
                                      Truth truth) {
  // A ranked row, a copy for the sort, and two running sums.
  constexpr Index kDoublesPerRow = 6;
  // More sorts at once than this would only take more memory.
  const Index most =
      backend.tuning().reads_host_memory ? Index{4} * backend.tuning().workers : 4096;
  const Index batch =
      batch_size(backend.tuning().batch_bytes / 2, kDoublesPerRow * z.rows, std::min(z.cols, most));
  const MatricesOf<RankedRow> all_rows(backend, z.rows, batch);
  const Matrices scratch(backend, z.rows, 2 * batch);
  const Buffer<double> on_device(backend, z.cols);
  for (const auto& [first, count] : in_batches(z.cols, batch)) {
    const Matrix<RankedRow> rows = all_rows.view().columns(0, count);
    backend.launch(ListRows{z.columns(first, count), rows}, count, z.rows);
    backend.sort(rows);
    backend.launch(MeasureAreas{rows, outputs, first, truth.target, truth.weight, scratch.view(),
                                on_device.data(), metric == Metric::average_precision},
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

}  // namespace

double correlation(const Comoments& rows) {
  if (!(rows.observed.squares > 0)) return kNoScore;
  if (!std::isfinite(rows.predicted.squares)) return -kInfinity;
  if (rows.predicted.squares == 0) return 0;
  return rows.products / std::sqrt(rows.predicted.squares) / std::sqrt(rows.observed.squares);
}

std::vector<Average> average_losses(Backend& backend, Metric metric, Mat z, Index outputs,
                                    Truth truth) {
  const std::optional<Index> top = top_k_of(metric);
  return sum_chunks<Average>(backend, z, outputs, [&](ScoredRows all, Average* out) {
    return AverageLosses{all, top ? Metric::error : metric, truth, out, top.value_or(1)};
  });
}

std::vector<Comoments> measure_comoments(Backend& backend, Mat z, Truth truth, bool has_residuals) {
  return sum_chunks<Comoments>(backend, z, 1, [&](ScoredRows all, Comoments* out) {
    return MeasureComoments{all, truth, has_residuals, out};
  });
}

std::vector<double> average_areas(Backend& backend, Collective& collective, Metric metric, Mat z,
                                  Index outputs, Truth truth) {
  if (collective.ranks() == 1) return areas_of_own_rows(backend, metric, z, outputs, truth);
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
  return collective.all_gather(areas_of_own_rows(backend, metric, keys.view(), outputs,
                                                 {truth.family, labels.data(), weights.data()}));
}

}  // namespace glmsweep::detail
