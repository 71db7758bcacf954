#include "host/solvers/moments.hpp"

#include <algorithm>
#include <cmath>

#include "host/solvers/gram_sums.hpp"

namespace glmsweep::detail {
namespace {

/// The median of a few of the segment's rows.
std::vector<double> choose_pivot(const Problem& problem, const TileStream& raw, RowRange range,
                                 Index size) {
  constexpr Index kSample = 15;
  constexpr Index kEntriesPerJob = 256;
  const RowSample sample = raw.sample(range, kSample);
  if (!std::ranges::all_of(sample.values, [](double value) { return std::isfinite(value); })) {
    problem.source.refuse_non_finite();
  }
  std::vector<double> pivot(size);
  run_jobs(problem.backend, ceil_div(size, kEntriesPerJob), [&](Index job) {
    for (Index j = job * kEntriesPerJob; j < std::min(size, (job + 1) * kEntriesPerJob); ++j) {
      pivot[j] = median(sample.entries(j));
    }
  });
  problem.collective.max(pivot);
  pivot[size - kTileExtras] = 0;
  return pivot;
}

void read_summaries(const Problem& problem, const Matrices& parts, Segment& segment) {
  const Index size = parts.view().rows;
  const Matrices merged(problem.backend, size, kSummaryColumns);
  problem.backend.launch(CollectSummaries{parts.all(), merged.view()}, size, parts.all().count);
  std::vector<double> summary = merged.download();
  const auto column = [&](Index k) { return std::span(summary).subspan(k * size, size); };
  const std::span sums = column(kSum);
  const std::span squares = column(kSumOfSquares);
  const std::span lowest = column(kLowest);
  const std::span highest = column(kHighest);
  problem.collective.sum(sums);
  problem.collective.sum(squares);
  problem.collective.min(lowest);
  problem.collective.max(highest);

  segment.weight = sums[size - kTileExtras];
  segment.mean = segment.variance = segment.reach = std::vector<double>(size);
  for (Index j = 0; j < size; ++j) {
    segment.mean[j] = sums[j] / segment.weight;
    segment.variance[j] = std::max(squares[j] / segment.weight - square(segment.mean[j]), 0.0);
    segment.reach[j] = std::max(highest[j], -lowest[j]);
    if (!std::isfinite(segment.mean[j])) problem.source.refuse_non_finite();
  }
}

void measure_segment(const Problem& problem, Index s, Moments& moments) {
  constexpr Index kChunkRows = 256;
  Backend& backend = problem.backend;
  const Index size = moments.size();
  const Index lanes = backend.tuning().lanes;
  TileStream stream(problem.source, moments.frame(s));
  const Index tile_rows = problem.source.tile_rows(problem.segment(s), size);
  const Index chunks = ceil_div(tile_rows, kChunkRows);

  Matrices summaries(backend, size, kSummaryColumns, lanes * chunks);
  summaries.zero();
  std::optional<GramSums> gram;
  if (moments.grams.size() > 0) gram.emplace(problem, size, tile_rows, 1, moments.gram_precision);
  stream.for_each(problem.segment(s), tile_rows, [&](const Tile& tile, int lane) {
    const Index rows = tile.values.cols;
    backend.launch(SummariseRows{tile.values, tile.weight, kChunkRows,
                                 summaries.all().slice(lane * chunks, chunks)},
                   ceil_div(rows, kChunkRows), size * kChunkRows);
    if (gram) gram->add(0, tile.values, problem.source.is_weighted() ? tile.weight : nullptr, lane);
  });
  if (gram) gram->finish(0, moments.grams[s]);
  read_summaries(problem, summaries, moments.segments[s]);
}

/// Rescales entries whose squares may have left the Gram matrices' range, or else moves pivots that
/// lie so far from their mean that digits cancelled. Returns whether the pass must be repeated.
bool improve_frames(Moments& moments) {
  const double range = moments.gram_precision == Precision::float64 ? 1e100 : 1e10;
  constexpr double kMostCancellation = 1e4;
  bool changed = false;
  for (Index j = 0; j < moments.size(); ++j) {
    if (j == moments.size() - kTileExtras) continue;
    double& scale = moments.scale[j];
    double magnitude = 0;
    for (const Segment& segment : moments.segments) {
      magnitude = std::max({magnitude, segment.reach[j], std::abs(segment.pivot[j]) * scale});
    }
    if (magnitude > range || (magnitude > 0 && magnitude < 1 / range)) {
      scale = std::ldexp(scale, -std::max(std::ilogb(magnitude), -1000));
      changed = true;
      continue;
    }
    for (Segment& segment : moments.segments) {
      if (square(segment.mean[j]) <= kMostCancellation * segment.variance[j]) continue;
      segment.pivot[j] += segment.mean[j] / scale;
      changed = true;
    }
  }
  return changed;
}

}  // namespace

Frame Moments::frame(Index segment) const {
  Frame frame(size() - kTileExtras);
  frame.centre = segments[segment].pivot;
  frame.scale = scale;
  return frame;
}

bool affords_grams(const Problem& problem, Index terms) {
  // The solvers hold a few more matrices of this size.
  const Tuning& tuning = problem.backend.tuning();
  const auto matrices = static_cast<double>(problem.partition.segments() + tuning.lanes + 5);
  return matrices * square(static_cast<double>(terms + kTileExtras)) * sizeof(double) <=
         static_cast<double>(tuning.memory_bytes) / 2;
}

Moments measure_moments(const Problem& problem, Index terms, std::optional<Precision> grams) {
  const Frame raw_frame(terms);
  const Index size = raw_frame.size();
  const Index segments = problem.partition.segments();
  Moments moments{raw_frame.scale, std::vector<Segment>(segments), {}};
  if (grams) {
    moments.grams = Matrices(problem.backend, size, size, segments);
    moments.gram_precision = *grams;
  }

  const TileStream raw(problem.source, raw_frame);
  for (Index s = 0; s < segments; ++s) {
    moments.segments[s].pivot = choose_pivot(problem, raw, problem.segment(s), size);
  }
  // Ordinary data takes one round. Rescaling and recentring can each add one.
  constexpr int kMostRounds = 3;
  for (int round = 1;; ++round) {
    for (Index s = 0; s < segments; ++s) {
      measure_segment(problem, s, moments);
      problem.tally.finish_models(0);
    }
    problem.tally.count_passes(1);
    if (round == kMostRounds || !improve_frames(moments)) return moments;
  }
}

}  // namespace glmsweep::detail
