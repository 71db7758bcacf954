#include "host/data/sparse_lines.hpp"

#include <algorithm>

namespace glmsweep::detail {

SparseLines::SparseLines(Backend& backend, SparseRows lines)
    : backend_(backend),
      lines_(std::move(lines)),
      starts_(backend, lines_.starts),
      indices_(backend, lines_.indices),
      values_(backend, lines_.values) {
  cut_into_pieces();
  placed_piece_starts_ = {backend, piece_starts_};
  placed_destinations_ = {backend, destinations_};
  placed_groups_ = {backend, groups_};
  placed_long_lines_ = {backend, long_lines_};
  placed_long_rows_ = {backend, long_rows_};
}

void SparseLines::cut_into_pieces() {
  // Writing a piece's sums takes about as long as this many entries do.
  constexpr Index kEntriesPerWrite = 8;
  constexpr Index kMinGroup = 128;
  constexpr Index kMaxGroup = 8192;
  const Tuning& tuning = backend_.tuning();
  const Index group_work =
      std::clamp((lines_.entries() + kEntriesPerWrite * lines_.rows()) / (16 * tuning.full_teams),
                 kMinGroup, kMaxGroup);
  Index work = group_work;
  for (Index line = 0; line < lines_.rows(); ++line) {
    const Index count = lines_.starts[line + 1] - lines_.starts[line];
    const Index pieces = std::max<Index>(ceil_div(count, tuning.piece_entries), 1);
    for (Index k = 0; k < pieces; ++k) {
      if (work >= group_work) {
        groups_.push_back(std::ssize(piece_starts_));
        work = 0;
      }
      work += count / pieces + kEntriesPerWrite;
      piece_starts_.push_back(lines_.starts[line] + count * k / pieces);
      destinations_.push_back(
          static_cast<SparseIndex>(pieces == 1 ? line : -1 - partial_rows() - k));
    }
    if (pieces == 1) continue;
    long_lines_.push_back(line);
    long_rows_.push_back(partial_rows() + pieces);
  }
  groups_.push_back(std::ssize(piece_starts_));
  piece_starts_.push_back(lines_.entries());
}

Index SparseLines::first_piece(Index line) const {
  const Index long_before = std::ranges::lower_bound(long_lines_, line) - long_lines_.begin();
  return line - long_before + long_rows_[long_before];
}

template <class Real>
const Real* SparseLines::values(bool squares) const {
  if constexpr (std::is_same_v<Real, double>) {
    return values_.data();
  } else {
    std::optional<Buffer<float>>& own = narrow_[squares ? 1 : 0];
    if (!own) {
      own.emplace(backend_, lines_.entries());
      backend_.launch(NarrowValues{values_.data(), lines_.entries(), squares, own->data()});
    }
    return own->data();
  }
}

template <class Real>
void SparseLines::sum(Batch<Real> panels, IndexRange window, const LineSums<Real>& sums,
                      Matrix<Real> partial, bool squares) const {
  const IndexRange lines{sums.first_line, sums.first_line + sums.out.rows};
  const IndexRange wanted{first_piece(lines.begin), first_piece(lines.end)};
  if (wanted.begin == wanted.end) return;
  const Index first_group = std::ranges::upper_bound(groups_, wanted.begin) - groups_.begin() - 1;
  const Index groups =
      std::ranges::lower_bound(groups_, wanted.end) - groups_.begin() - first_group;
  const Index entries = piece_starts_[wanted.end] - piece_starts_[wanted.begin];
  backend_.launch(SumLines<Real>{.pieces = {placed_piece_starts_.data(), indices_.data(),
                                            values<Real>(squares)},
                                 .destinations = placed_destinations_.data(),
                                 .groups = placed_groups_.data() + first_group,
                                 .group_count = groups,
                                 .wanted = wanted,
                                 .window = window,
                                 .is_cut = window.end - window.begin < lines_.columns,
                                 .panels = panels,
                                 .sums = sums,
                                 .partial = partial},
                  groups * panels.count, (entries + sums.out.rows) / groups * panels.first.rows);

  const Index first = std::ranges::lower_bound(long_lines_, lines.begin) - long_lines_.begin();
  const Index end = std::ranges::lower_bound(long_lines_, lines.end) - long_lines_.begin();
  if (first == end) return;
  backend_.launch(AddPieces<Real>{placed_long_lines_.data() + first,
                                  placed_long_rows_.data() + first, partial, sums},
                  end - first,
                  (long_rows_[end] - long_rows_[first]) / (end - first) * sums.out.cols);
}

template void SparseLines::sum(Mats, IndexRange, const LineSums<double>&, Mat, bool) const;
template void SparseLines::sum(Mats32, IndexRange, const LineSums<float>&, Mat32, bool) const;

}  // namespace glmsweep::detail
