// The areas under the ROC curve and under the precision-recall curve, from rows sorted by a key.
//
// The first is, over all pairs of a row in the class and a row outside it, the weighted share in
// which the first has the higher key. A tie counts half. The second, the average precision, is the
// weighted mean over the rows in the class of the class's share among all rows ranked as high.
#pragma once

#include "kernels/ops/core/running_sums.hpp"

namespace glmsweep::detail {

/// Rows are ordered by column, then key, then row. So one sort of a whole matrix sorts each column,
/// and any sort gives the same result.
struct RankedRow {
  static constexpr int kRowBits = 40;
  double key;
  /// The column, and in the low bits the row.
  Index place;

  GLMSWEEP_ANYWHERE Index row() const { return place & ((Index{1} << kRowBits) - 1); }
  GLMSWEEP_ANYWHERE bool operator<(const RankedRow& other) const {
    return (place ^ other.place) >> kRowBits == 0 && key != other.key ? key < other.key
                                                                      : place < other.place;
  }
};

/// Makes the rows for Backend::sort(), with NaN ranked lowest. An item is a column.
struct ListRows {
  static constexpr bool kSpansBlocks = true;

  Mat keys;
  Matrix<RankedRow> out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index j) const {
    team.for_each(keys.rows, [&](Index i) {
      out(i, j) = {greater(-kInfinity, keys(i, j)), j << RankedRow::kRowBits | i};
    });
  }
};

/// An item is a sorted column.
struct MeasureAreas {
  static constexpr bool kIsMostlyScalar = true;

  /// Keys this close are tied: a matrix product can round equal rows differently.
  static constexpr double kTie = 0x1p-42;

  /// Column j ranks the rows for class (first_column + j) % outputs, or with one output for
  /// class 1.
  Matrix<RankedRow> sorted;
  Index outputs;
  Index first_column;
  const double* label;
  const double* weight;
  /// Two columns for each item.
  Mat scratch;
  /// areas[first_column + j] is -1 if no row, or every row, is in the class.
  double* areas;
  /// Whether the area is the average precision.
  bool of_precision = false;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index n = sorted.rows;
    const Index column = first_column + item;
    const auto own = static_cast<double>(outputs > 1 ? column % outputs : 1);
    const RankedRow* rows = sorted.column(item);
    const auto is_inside = [&](Index i) { return label[rows[i].row()] == own; };

    // These become the weights outside and inside the class: of the rows up to i for the ROC
    // curve, and of those from i on for the precision.
    double* outside = scratch.column(2 * item);
    double* inside = scratch.column(2 * item + 1);
    const auto accumulate = [&](double* sums, bool of_inside) {
      team.for_each(
          n, [&](Index i) { sums[i] = is_inside(i) == of_inside ? weight[rows[i].row()] : 0; });
      running_sums(
          team, n, [&](Index i) -> double& { return sums[of_precision ? n - 1 - i : i]; },
          [](Index) { return Index{0}; });
    };
    accumulate(outside, false);
    if (of_precision) accumulate(inside, true);
    const auto outside_before = [&](Index i) { return i == 0 ? 0 : outside[i - 1]; };

    const Triple total = team.sum3(n, [&](Index i) {
      const RankedRow row = rows[i];
      const double w = weight[row.row()];
      if (!is_inside(i)) return Triple{0, 0, w};
      const double low = row.key - kTie * fabs(row.key);
      const double high = row.key + kTie * fabs(row.key);
      const Index first = i == 0 || rows[i - 1].key < low
                              ? i
                              : search(0, i, [&](Index k) { return rows[k].key < low; });
      if (of_precision) return Triple{w * (inside[first] / (inside[first] + outside[first])), w, 0};
      const Index end = i + 1 == n || rows[i + 1].key > high
                            ? i + 1
                            : search(i + 1, n, [&](Index k) { return rows[k].key <= high; });
      return Triple{w * (outside_before(first) + outside_before(end)) / 2, w, 0};
    });
    team.once([&] {
      const bool has_pairs = total.second > 0 && total.third > 0;
      areas[column] =
          has_pairs ? total.first / total.second / (of_precision ? 1 : total.third) : -1;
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
};

}  // namespace glmsweep::detail
