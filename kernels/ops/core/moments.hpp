// Moments of segments of rows, and their merging into those of a split.
#pragma once

#include "kernels/matrix.hpp"
#include "kernels/ops/core/replicate.hpp"
#include "kernels/ops/core/rows.hpp"

namespace glmsweep::detail {

/// The columns of a summary, which has a row for each entry u of a tile.
enum SummaryColumn : Index { kSum, kSumOfSquares, kLowest, kHighest, kSummaryColumns };
/// The rows that one team summarises.
inline constexpr Index kSummaryRows = 256;

/// Adds sum w u, sum w u^2, min u and max u over one chunk of a tile's rows to that chunk's
/// summary. An item is a piece of the entries of a chunk.
struct SummariseRows {
  Mat tile;
  const double* weight;
  Mats summaries;

  static constexpr Index kPiece = 512;
  GLMSWEEP_ANYWHERE Index pieces() const { return ceil_div(tile.rows, kPiece); }
  Index items() const { return pieces() * ceil_div(tile.cols, kSummaryRows); }
  Index width() const { return lesser(tile.rows, kPiece) * kSummaryRows; }

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index chunk = item / pieces();
    const Index top = item % pieces() * kPiece;
    const Index height = lesser(kPiece, tile.rows - top);
    const Mat piece = tile.block(top, 0, height, tile.cols);
    const Mat summary = summaries[chunk].block(top, 0, height, kSummaryColumns);
    const Index end = lesser(tile.cols, (chunk + 1) * kSummaryRows);
    Index i = chunk * kSummaryRows;
    for (; i + 8 <= end; i += 8) add<8>(team, piece, i, summary);
    for (; i < end; ++i) add<1>(team, piece, i, summary);
  }

  template <int kRows, class Team>
  GLMSWEEP_DEVICE void add(Team& team, Mat piece, Index first, Mat summary) const {
    team.for_each(piece.rows, [&](Index j) {
      double sum = 0;
      double squares = 0;
      double lowest = summary(j, kLowest);
      double highest = summary(j, kHighest);
      for (int k = 0; k < kRows; ++k) {
        const double u = piece(j, first + k);
        sum += weight[first + k] * u;
        squares += weight[first + k] * u * u;
        lowest = lesser(lowest, u);
        highest = greater(highest, u);
      }
      summary(j, kSum) += sum;
      summary(j, kSumOfSquares) += squares;
      summary(j, kLowest) = lowest;
      summary(j, kHighest) = highest;
    });
  }
};

/// Merges the chunks' summaries, whose extremes start from 0. An item is an entry.
struct CollectSummaries {
  Mats parts;
  Mat out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index j) const {
    const Index n = parts.count;
    const double sum = team.sum(n, [&](Index k) { return parts[k](j, kSum); });
    const double squares = team.sum(n, [&](Index k) { return parts[k](j, kSumOfSquares); });
    const double lowest = -team.max(n, [&](Index k) { return -parts[k](j, kLowest); });
    const double highest = team.max(n, [&](Index k) { return parts[k](j, kHighest); });
    team.once([&] {
      out(j, kSum) = sum;
      out(j, kSumOfSquares) = squares;
      out(j, kLowest) = lowest;
      out(j, kHighest) = highest;
    });
  }
};

/// Relates the coordinates of part s (see SegmentRuns), u = (t - pivot) * scale to split k's
/// standardised ones, (u + shift) * stretch. The split's centre is base + offset, kept apart so
/// that the distance between it and a pivot is accurate even when both are far from 0.
struct Rescaling {
  const double* scale;
  Mat pivot;
  Mat base;
  Mat offset;
  Mat stretch;

  GLMSWEEP_DEVICE double shift(Index j, Index s, Index k) const {
    return ((pivot(j, s) - base(j, k)) - offset(j, k)) * scale[j];
  }
};

/// The mean of a b' over a split's training or held-out rows, where a and b are a row of two tiles,
/// or of the same one, in that split's standardised coordinates. An item is a column of one split's
/// matrix.
struct MergeMoments {
  /// The weighted sum of a b' for each segment and for each run, in that part's coordinates.
  Mats of_segments;
  Mats of_runs;
  SegmentRuns parts;
  Rescaling rows;
  Rescaling columns;
  /// In units of segments.
  const Split* splits;
  Index first_split;
  bool held_out;
  /// Whether to give the sum in place of the mean.
  bool is_sum;
  Mats out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index height = out.first.rows;
    const Index row_of_one = height - kTileExtras;
    const Index column_of_one = out.first.cols - kTileExtras;
    const Index j = item % out.first.cols;
    const Index k = first_split + item / out.first.cols;
    double* column = out[item / out.first.cols].column(j);
    team.for_each(height, [&](Index i) { column[i] = 0; });
    double weight = 0;
    parts.for_each_part(splits[k], held_out, [&](Index s) {
      const Mat gram = s < parts.segments ? of_segments[s] : of_runs[s - parts.segments];
      const double shift_j = columns.shift(j, s, k);
      const double sum_j = gram(row_of_one, j) + gram(row_of_one, column_of_one) * shift_j;
      weight += gram(row_of_one, column_of_one);
      team.for_each(height, [&](Index i) {
        column[i] += gram(i, j) + gram(i, column_of_one) * shift_j + rows.shift(i, s, k) * sum_j;
      });
    });
    if (is_sum) return;
    const double factor = weight > 0 ? columns.stretch(j, k) / weight : 0;
    team.for_each(height, [&](Index i) { column[i] = column[i] * factor * rows.stretch(i, k); });
  }
};

/// Takes weighted rows (or a triangular factor of them) from a part's coordinates to a
/// split's, and multiplies them by `factor`. An item is a row.
struct ShiftRows {
  Mat rows;
  Rescaling change;
  Index part;
  Index split;
  double factor;
  Mat out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index i) const {
    const double one = rows(rows.rows - kTileExtras, i);
    team.for_each(rows.rows, [&](Index j) {
      out(j, i) =
          (rows(j, i) + one * change.shift(j, part, split)) * change.stretch(j, split) * factor;
    });
  }
};

}  // namespace glmsweep::detail
