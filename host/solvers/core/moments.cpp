#include "host/solvers/core/moments.hpp"

#include "host/solvers/core/resample_moments.hpp"

#include <algorithm>
#include <cmath>

namespace glmsweep::detail {
namespace {

/// The median of a few of the segment's rows.
std::vector<double> choose_pivot(const Problem& problem, Index s, Index size) {
  constexpr Index kSample = 15;
  constexpr Index kEntriesPerJob = 256;
  const RowSample sample = problem.sample(size - kTileExtras, s, s + 1, kSample);
  if (!sample.is_finite()) problem.matrix.refuse_non_finite(problem.collective);
  std::vector<double> pivot(size);
  run_jobs(problem.backend, ceil_div(size, kEntriesPerJob), [&](Index job) {
    for (Index j = job * kEntriesPerJob; j < std::min(size, (job + 1) * kEntriesPerJob); ++j) {
      pivot[j] = sample.median(j);
    }
  });
  pivot[size - kTileExtras] = 0;
  return pivot;
}

void read_summaries(const Problem& problem, Mats parts, Segment& segment) {
  const Index size = parts.first.rows;
  const Matrices merged(problem.backend, parts.count > 1 ? size : 0, kSummaryColumns);
  if (parts.count > 1)
    problem.backend.launch(CollectSummaries{parts, merged.view()}, size, parts.count);
  std::vector<double> summary = to_host(
      problem.backend, parts.count > 1 ? merged.data() : parts.first.data, size * kSummaryColumns);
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
    if (!std::isfinite(segment.mean[j])) problem.matrix.refuse_non_finite(problem.collective);
  }
}

/// Reads x in `windows` parts, and takes the rows of all these segments from each part in turn.
void measure_together(const Problem& problem, std::span<const Index> segments, Index windows,
                      Moments& moments) {
  Backend& backend = problem.backend;
  const Index size = moments.size();
  const Index count = std::ssize(segments);
  const Index workers = problem.matrix.workers(Sharing::blocks);
  std::vector<std::unique_ptr<ScaledMatrix>> scaled;
  Index block_rows = 1;
  for (const Index s : segments) {
    scaled.push_back(problem.matrix.scaled(moments.scaling(s)));
    const RowRange part{0, ceil_div(problem.segment(s).size(), windows)};
    block_rows = std::max(
        block_rows, problem.matrix.block_rows(part, problem.matrix.tile_doubles(size) * count));
  }
  const Index chunks = problem.matrix.summaries(block_rows);

  Matrices summaries(backend, size, kSummaryColumns, count * workers * chunks);
  summaries.zero();
  std::optional<GramSums> gram;
  if (moments.grams.size() > 0) {
    gram.emplace(backend, size, problem.matrix.is_sparse() ? 0 : block_rows, count, workers,
                 moments.gram_precision);
  }
  for (Index turn = 0; turn < windows * count; ++turn) {
    const Index k = turn % count;
    const RowRange range =
        problem.matrix.in_window(problem.segment(segments[k]), turn / count, windows);
    scaled[k]->for_each_block(range, block_rows, [&](RowBlock block) {
      const double* weights = problem.matrix.weights() + block.first;
      scaled[k]->summarise(block, weights,
                           summaries.all().slice((k * workers + block.worker) * chunks, chunks));
      if (gram)
        scaled[k]->add_gram(block, problem.target().is_weighted() ? weights : nullptr, *gram, k);
    });
    if (windows > 1) problem.tracker.finish_models(0);
  }
  for (Index k = 0; k < count; ++k) {
    if (gram) {
      gram->finish(k, moments.grams[segments[k]]);
      problem.sum_over_ranks(moments.grams[segments[k]].data, size * size);
    }
    read_summaries(problem, summaries.all().slice(k * workers * chunks, workers * chunks),
                   moments.segments[segments[k]]);
  }
}

/// Appends each segment to `finished` as soon as it is measured.
void measure_segments(const Problem& problem, std::span<const Index> segments, Moments& moments,
                      std::vector<Index>& finished) {
  // Read once for each segment, a file may come from the disk each time, and a copy on a GPU would
  // have to be whole before the first was finished.
  const Tuning& tuning = problem.backend.tuning();
  const Index size = moments.size();
  const Index each = tuning.workers * size * (moments.grams.size() > 0 ? size + 16 : 16);
  const Index windows = problem.matrix.windows();
  for (const auto some : in_batches(segments, windows > 1 ? 4 * tuning.batch_bytes : 0, each)) {
    measure_together(problem, some, windows, moments);
    finished.insert(finished.end(), some.begin(), some.end());
    problem.tracker.finish_models(0);
  }
  problem.tracker.count_passes(segments.empty() ? 0 : 1);
}

void archive_segment(Archive& archive, Backend& backend, Moments& moments, Index s) {
  Segment& segment = moments.segments[s];
  archive(segment.weight);
  for (auto* entries : {&segment.pivot, &segment.mean, &segment.variance, &segment.reach}) {
    entries->resize(moments.size());
    archive.array(*entries);
  }
  std::vector<double> gram(moments.grams.all().stride);
  const Index bytes = std::ssize(gram) * Index{sizeof(double)};
  if (!archive.is_reading()) backend.download(gram.data(), moments.grams[s].data, bytes);
  archive.array(gram);
  if (archive.is_reading()) backend.upload(moments.grams[s].data, gram.data(), bytes);
}

/// Measures each segment about its own pivot. Segments with Gram matrices go to the checkpoint.
void measure_first_round(const Problem& problem, Moments& moments) {
  const bool is_saved = moments.grams.size() > 0;
  const auto key = [&](Index s) {
    const Index kind = 2 * moments.size() + (moments.gram_precision == Precision::float32 ? 1 : 0);
    return RecordKey{RecordKind::moments,
                     {problem.partition.repeat, problem.matrix.column(), s, kind}};
  };
  std::vector<Index> open;
  for (Index s = 0; s < std::ssize(moments.segments); ++s) {
    if (is_saved) {
      problem.checkpoint.find(
          key(s), [&](Archive& archive) { archive_segment(archive, problem.backend, moments, s); });
    }
    if (!moments.segments[s].pivot.empty()) continue;
    moments.segments[s].pivot = choose_pivot(problem, s, moments.size());
    open.push_back(s);
  }
  std::vector<Index> unsaved;
  const Checkpoint::Saver saver(problem.checkpoint, [&] {
    for (; is_saved && !unsaved.empty(); unsaved.pop_back()) {
      Archive archive;
      archive_segment(archive, problem.backend, moments, unsaved.back());
      problem.checkpoint.add(key(unsaved.back()), std::move(archive));
    }
  });
  measure_segments(problem, open, moments, unsaved);
}

/// Rescales entries whose squares may have left the Gram matrices' range, or else moves pivots that
/// lie so far from their mean that digits cancelled. Returns whether the pass must be repeated.
bool improve_scalings(Moments& moments) {
  const double range = moments.gram_precision == Precision::float64 ? 1e100 : 1e10;
  constexpr double kMaxCancellation = 1e4;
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
      if (square(segment.mean[j]) <= kMaxCancellation * segment.variance[j]) continue;
      segment.pivot[j] += segment.mean[j] / scale;
      changed = true;
    }
  }
  return changed;
}

}  // namespace

ColumnScaling Moments::scaling(Index segment) const {
  ColumnScaling coordinates(size() - kTileExtras);
  coordinates.centre = segments[segment].pivot;
  coordinates.scale = scale;
  return coordinates;
}

bool affords_grams(const Problem& problem, Index terms) {
  // The solvers hold a few more matrices of this size.
  const Tuning& tuning = problem.backend.tuning();
  const auto matrices = static_cast<double>(problem.segments() + tuning.workers + 5);
  return matrices * square(static_cast<double>(terms + kTileExtras)) * sizeof(double) <=
         static_cast<double>(tuning.memory_bytes) / 2;
}

Moments measure_moments(const Problem& problem, Index terms, std::optional<Precision> grams) {
  if (problem.partition.has_resamples())
    return measure_resamples(problem, terms, grams.has_value());
  const ColumnScaling unscaled(terms);
  const Index size = unscaled.size();
  const Index segments = problem.partition.segments();
  Moments moments{unscaled.scale, std::vector<Segment>(segments), {}};
  if (grams) {
    moments.grams = Matrices(problem.backend, size, size, segments);
    moments.gram_precision = *grams;
  }

  // Ordinary data takes one round. Rescaling and recentring can each add one.
  constexpr int kMaxRounds = 3;
  measure_first_round(problem, moments);
  for (int round = 1; round < kMaxRounds && improve_scalings(moments); ++round) {
    std::vector<Index> finished;
    measure_segments(problem, sequence(segments), moments, finished);
  }
  return moments;
}

}  // namespace glmsweep::detail
