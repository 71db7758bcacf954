// The area under the ROC curve: over all pairs of a row in the class and a row outside it, the
// weighted share in which the first has the higher key. A tie counts half.
#pragma once

#include "kernels/ops/iterative/loss.hpp"

namespace glmsweep::detail {

struct RankedRow {
  double key;
  /// Negated for a row outside the class.
  double weight;
};

/// Each item sorts one column of keys.
struct MeasureAreas {
  static constexpr bool kIsMostlyScalar = true;

  /// Keys this close are tied: a matrix product can round equal rows differently.
  static constexpr double kTie = 0x1p-42;
  /// The entries that one member merges at a time, and the parts of a running sum.
  static constexpr Index kPiece = 32;
  static constexpr Index kParts = 256;

  /// Column j ranks the rows for class j % outputs, or with one output for class 1.
  Mat keys;
  Index outputs;
  Index first_column;
  const double* label;
  const double* weight;
  /// Two columns for each item.
  Matrix<RankedRow> scratch;
  /// For each column of keys; -1 if no row, or every row, is in the class.
  double* areas;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index n = keys.rows;
    const Index column = first_column + item;
    const auto own = static_cast<double>(outputs > 1 ? column % outputs : 1);
    RankedRow* rows = scratch.column(2 * item);
    RankedRow* spare = scratch.column(2 * item + 1);
    team.for_each(n, [&](Index i) {
      rows[i] = {keys(i, column), label[i] == own ? weight[i] : -weight[i]};
    });
    for (Index run = 1; run < n; run *= 2) {
      const Index piece = 2 * run < kPiece ? 2 * run : kPiece;
      team.for_each(ceil_div(n, piece), [&](Index k) {
        merge_piece(rows, run, k * piece, lesser(n, (k + 1) * piece), spare);
      });
      RankedRow* const merged = spare;
      spare = rows;
      rows = merged;
    }

    // The weight outside the class, summed up to row i within its part, goes to spare[i].weight,
    // and that before part k to spare[k].key.
    const Index part = ceil_div(n, kParts);
    const Index parts = ceil_div(n, part);
    team.for_each(parts, [&](Index k) {
      double sum = 0;
      for (Index i = k * part; i < lesser(n, (k + 1) * part); ++i) {
        sum += greater(-rows[i].weight, 0.0);
        spare[i].weight = sum;
      }
    });
    team.once([&] {
      spare[0].key = 0;
      for (Index k = 1; k < parts; ++k)
        spare[k].key = spare[k - 1].key + spare[k * part - 1].weight;
    });
    const auto outside_before = [&](Index i) {
      return i == 0 ? 0 : spare[(i - 1) / part].key + spare[i - 1].weight;
    };

    const Triple total = team.sum3(n, [&](Index i) {
      const RankedRow row = rows[i];
      if (row.weight <= 0) return Triple{0, 0, -row.weight};
      const double low = row.key - kTie * fabs(row.key);
      const double high = row.key + kTie * fabs(row.key);
      const Index first = i == 0 || rows[i - 1].key < low
                              ? i
                              : search(0, i, [&](Index k) { return rows[k].key < low; });
      const Index end = i + 1 == n || rows[i + 1].key > high
                            ? i + 1
                            : search(i + 1, n, [&](Index k) { return rows[k].key <= high; });
      return Triple{row.weight * (outside_before(first) + outside_before(end)) / 2, row.weight, 0};
    });
    team.once([&] {
      const bool has_pairs = total.second > 0 && total.third > 0;
      areas[column] = has_pairs ? total.first / total.second / total.third : -1;
    });
  }

  /// The first index of [begin, end) that is not early, or `end`.
  template <class IsEarly>
  GLMSWEEP_DEVICE static Index search(Index begin, Index end, IsEarly is_early) {
    while (begin < end) {
      const Index middle = (begin + end) / 2;
      if (is_early(middle)) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  }

  /// Writes entries [begin, end) of the merge of two neighbouring sorted runs.
  GLMSWEEP_DEVICE void merge_piece(const RankedRow* rows, Index run, Index begin, Index end,
                                   RankedRow* out) const {
    const Index start = begin & ~(2 * run - 1);
    const Index middle = lesser(start + run, keys.rows);
    const Index stop = lesser(middle + run, keys.rows);
    // The entries before `begin` are [start, left) and [middle, right), so left + right = sum.
    const Index sum = begin + middle;
    Index left = search(greater(start, sum - stop), lesser(middle, begin),
                        [&](Index k) { return !(rows[sum - k - 1].key < rows[k].key); });
    Index right = sum - left;
    for (Index i = begin; i < end; ++i) {
      const bool takes_left =
          right == stop || (left < middle && !(rows[right].key < rows[left].key));
      out[i] = rows[takes_left ? left : right];
      left += takes_left;
      right += !takes_left;
    }
  }
};

}  // namespace glmsweep::detail
