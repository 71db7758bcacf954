// The stored entries of a sparse design matrix, in the partition's order, both by row and by
// column.
//
// Term j is base_j + unit_j v, where v is its stored value or 0. The unit is a power of two that
// brings v near 1, so that float32 can hold it. The base is 0 for most terms. But taking a mean off
// after a product would cancel the digits of a term such as a year, whose mean is far from 0. Only
// a term with few zeros can be like that, so it is stored on every row, about its median.
#pragma once

#include "host/data/sparse_lines.hpp"
#include "host/spec/partition.hpp"

namespace glmsweep::detail {

class SparseStore {
 public:
  /// `x` has a column for each term.
  SparseStore(Backend& backend, const MatrixView& x, const Partition& partition,
              const Target& target);
  /// Some of the terms, in the order given.
  SparseStore(Backend& backend, const SparseStore& all, std::span<const Index> kept);

  Index terms() const { return std::ssize(units_); }
  double base(Index term) const { return bases_[term]; }
  double unit(Index term) const { return units_[term]; }
  const SparseLines& rows() const { return *rows_; }
  /// After the terms' comes an empty line, for the constant 1.
  const SparseLines& columns() const { return *columns_; }
  /// See DesignMatrix.
  std::vector<Index> first_multiples() const;

 private:
  /// Takes `columns` without the line of the constant.
  void place(Backend& backend, SparseRows columns);

  std::vector<double> bases_;
  std::vector<double> units_;
  std::optional<SparseLines> rows_;
  std::optional<SparseLines> columns_;
};

}  // namespace glmsweep::detail
