// A sparse matrix by its rows or by its columns, on the host and on a device, with its lines cut
// into the work of a product; see kernels/ops/core/sparse_products.hpp.
#pragma once

#include <array>
#include <optional>

#include "host/base/sparse_rows.hpp"
#include "kernels/buffer.hpp"

namespace glmsweep::detail {

/// An array of the host where a back end can read it: in place, or in a copy.
template <class T>
class Placed {
 public:
  Placed() = default;
  /// The values must outlive this.
  Placed(Backend& backend, const std::vector<T>& values) : data_(values.data()) {
    if (backend.tuning().reads_host_memory) return;
    copy_ = Buffer<T>(backend, values);
    data_ = copy_.data();
  }

  const T* data() const { return data_; }

 private:
  Buffer<T> copy_;
  const T* data_ = nullptr;
};

class SparseLines {
 public:
  /// A row of `lines` is a line.
  SparseLines(Backend& backend, SparseRows lines);
  SparseLines(const SparseLines&) = delete;
  SparseLines& operator=(const SparseLines&) = delete;

  const SparseRows& on_host() const { return lines_; }
  CompressedLines<double> on_device() const {
    return {starts_.data(), indices_.data(), values_.data()};
  }

  /// The rows of the `partial` that sum() needs.
  Index partial_rows() const { return long_rows_.back(); }
  /// Writes the sums of the lines that `sums` has room for. The panels have a column for each index
  /// in `window`. In float32, it can take the values' `squares` in their place.
  template <class Real>
  void sum(Batch<Real> panels, IndexRange window, const LineSums<Real>& sums, Matrix<Real> partial,
           bool squares) const;

 private:
  void cut_into_pieces();
  /// The first piece of a line, or the end of the last.
  Index first_piece(Index line) const;
  template <class Real>
  const Real* values(bool squares) const;

  Backend& backend_;
  SparseRows lines_;
  /// As in SumLines.
  std::vector<Index> piece_starts_;
  std::vector<SparseIndex> destinations_;
  std::vector<Index> groups_;
  /// As in AddPieces.
  std::vector<Index> long_lines_;
  std::vector<Index> long_rows_ = {0};

  Placed<Index> starts_;
  Placed<SparseIndex> indices_;
  Placed<double> values_;
  Placed<Index> placed_piece_starts_;
  Placed<SparseIndex> placed_destinations_;
  Placed<Index> placed_groups_;
  Placed<Index> placed_long_lines_;
  Placed<Index> placed_long_rows_;
  /// The values in float32, and their squares, made when first needed.
  mutable std::array<std::optional<Buffer<float>>, 2> narrow_;
};

}  // namespace glmsweep::detail
