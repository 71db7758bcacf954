// Products of a sparse matrix with a batch of models. A *line* is a row of X for Z = X W, and a
// column for G = X' R. Each line gathers its own sum, so there are no atomics.
//
// The entries are never centred. With V the stored values, X = V diag(factor) - 1 shift', so
//
//     X W  = V (factor W) - 1 (shift' W)        X' R = factor (V' R) - shift (1' R).
//
// A product is Interleave, SumParts for the totals in the last brackets, SumLines and AddPieces.
#pragma once

#include "kernels/matrix.hpp"

namespace glmsweep::detail {

/// The indices from `begin` to `end`.
struct IndexRange {
  Index begin;
  Index end;
};

/// CSR or CSC.
template <class Real>
struct CompressedLines {
  const Index* starts;
  const std::int32_t* indices;
  const Real* values;

  GLMSWEEP_DEVICE SparseLine<Real> operator[](Index line) const {
    return {indices + starts[line], values + starts[line], starts[line + 1] - starts[line]};
  }
  /// The line's entries whose indices are in a range.
  GLMSWEEP_DEVICE SparseLine<Real> within(Index line, IndexRange range) const {
    const Index first = lower_bound(starts[line], starts[line + 1], range.begin);
    return {indices + first, values + first,
            lower_bound(first, starts[line + 1], range.end) - first};
  }

 private:
  GLMSWEEP_DEVICE Index lower_bound(Index low, Index high, Index index) const {
    if (low == high || indices[low] >= index) return low;
    if (indices[high - 1] < index) return high;
    while (low < high) {
      const Index middle = (low + high) / 2;
      indices[middle] < index ? low = middle + 1 : high = middle;
    }
    return low;
  }
};

/// A factor and a shift for each line. Where there is no array, every line has 1.
struct LineScaling {
  const double* factors = nullptr;
  const double* shifts = nullptr;

  GLMSWEEP_DEVICE double factor(Index line) const { return factors != nullptr ? factors[line] : 1; }
  GLMSWEEP_DEVICE double shift(Index line) const { return shifts != nullptr ? shifts[line] : 1; }
};

/// The stored values in float32, or their squares. An item is a chunk of them.
struct NarrowValues {
  const double* values;
  Index count;
  bool squares;
  float* out;

  static constexpr Index kChunk = 2048;
  Index items() const { return ceil_div(count, kChunk); }
  Index width() const { return kChunk; }

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index first = item * kChunk;
    team.for_each(lesser(kChunk, count - first), [&](Index k) {
      const double value = values[first + k];
      out[first + k] = static_cast<float>(squares ? value * value : value);
    });
  }
};

/// Puts the models of each row of `in` side by side, so that one stored entry can update them all
/// from one cache line. Column c goes to lane c % lanes of panel c / lanes, times its row's factor.
/// totals[chunk] gets the sum of shift' in over the chunk. An item is a chunk of a panel.
template <class Real>
struct Interleave {
  Matrix<Real> in;
  /// It has both arrays or neither.
  LineScaling scaling;
  /// If it is not null, row i of `in` is line lines[i].
  const Index* lines;
  Batch<Real> panels;
  Mats totals;

  static constexpr Index kChunk = 256;
  Index items() const { return totals.count * panels.count; }
  Index width() const { return lesser(in.rows, kChunk) * panels.first.rows; }

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index chunk = item / panels.count;
    const Matrix<Real> panel = panels[item % panels.count];
    const Index top = chunk * kChunk;
    const Index rows = lesser(kChunk, in.rows - top);
    const Index first = item % panels.count * panel.rows;
    const Index lanes = lesser(panel.rows, in.cols - first);
    const auto copy = [&](auto line_of, auto factor, auto shift) {
      const auto term = [&](Index lane) {
        return [=, own = in.column(first + lane) + top](Index i) {
          const Index line = line_of(top + i);
          panel(lane, line) = own[i] * factor(line);
          return own[i] * shift(line);
        };
      };
      team.sum_columns(rows, lanes, term,
                       [&](Index lane, double sum) { totals[chunk](first + lane, 0) = sum; });
      team.for_each(Entries{rows, panel.rows - lanes},
                    [&](Index i, Index k) { panel(lanes + k, line_of(top + i)) = 0; });
    };
    const auto same = [](Index i) { return i; };
    const auto one = [](Index) { return Real{1}; };
    const auto of = [](const double* values) {
      return [=](Index line) { return static_cast<Real>(values[line]); };
    };
    if (scaling.factors == nullptr) return copy(same, one, one);
    if (lines == nullptr) return copy(same, of(scaling.factors), of(scaling.shifts));
    copy([own = lines](Index i) { return own[i]; }, of(scaling.factors), of(scaling.shifts));
  }
};

/// out(line - first_line, c) = factor * sum - shift * totals[c] + keep * out.
template <class Real>
struct LineSums {
  Matrix<Real> out;
  Index first_line;
  bool keeps;
  LineScaling scaling;
  const double* totals;

  /// Returns write(c, sum).
  GLMSWEEP_DEVICE auto writer(Index line) const {
    return [own = out.data + (line - first_line), ld = out.ld, factor = scaling.factor(line),
            shift = scaling.shift(line), adds = keeps, of_column = totals](Index c, double sum) {
      const auto value = static_cast<Real>(factor * sum - shift * of_column[c]);
      own[c * ld] = adds ? own[c * ld] + value : value;
    };
  }
};

/// Sums pieces of lines. Column frequencies follow Zipf's law, so a long line is cut into several
/// pieces, whose sums wait in `partial`. An item is a panel of a group of pieces.
template <class Real>
struct SumLines {
  CompressedLines<Real> pieces;
  /// For each piece: its line, or if that has several pieces, -1 - its row of `partial`.
  const std::int32_t* destinations;
  /// Group g starts at piece groups[g], but only the pieces in `wanted` are summed.
  const Index* groups;
  Index group_count;
  IndexRange wanted;
  /// The panels have a column for each index in `window`. Other entries are left out, if `is_cut`
  /// says that there are any.
  IndexRange window;
  bool is_cut;
  Batch<Real> panels;
  LineSums<Real> sums;
  Matrix<Real> partial;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index begin = greater(groups[item % group_count], wanted.begin);
    const Index end = lesser(groups[item % group_count + 1], wanted.end);
    const Matrix<Real> panel = panels[item / group_count];
    const Index first = item / group_count * panel.rows;
    const auto line = [&](Index k) {
      return is_cut ? pieces.within(begin + k, window) : pieces[begin + k];
    };
    const auto use = [&](Index k, auto for_each_lane) {
      const Index destination = destinations[begin + k];
      if (destination < 0) {
        for_each_lane([&](Index lane, Real sum) { partial(-1 - destination, first + lane) = sum; });
      } else {
        const auto write = sums.writer(destination);
        for_each_lane([&](Index lane, Real sum) { write(first + lane, sum); });
      }
    };
    team.gather_sums(end - begin, line, panel.top(lesser(panel.rows, sums.out.cols - first)),
                     window.begin, use);
  }
};

/// Finishes the long lines. An item is one of `lines`, whose rows of `partial` start at rows[item].
template <class Real>
struct AddPieces {
  const Index* lines;
  const Index* rows;
  Matrix<Real> partial;
  LineSums<Real> sums;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const auto term = [&](Index c) {
      return [own = partial.column(c) + rows[item]](Index k) { return double{own[k]}; };
    };
    team.sum_columns(rows[item + 1] - rows[item], sums.out.cols, term, sums.writer(lines[item]));
  }
};

}  // namespace glmsweep::detail
