#include "host/base/sparse_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "glmsweep/errors.hpp"
#include "host/base/huge_pages.hpp"
#include "host/base/views.hpp"

namespace glmsweep::detail {
namespace {

/// A line is a row of CSR, or a column of CSC. Rows and columns count from 1 in the messages, but
/// places in the arrays count from 0.
void check_structure(const MatrixView& view, std::string_view name) {
  const bool is_csr = view.layout() == Layout::csr;
  const Index lines = is_csr ? view.rows() : view.columns();
  const Index length = is_csr ? view.columns() : view.rows();
  const IndexView indptr = view.indptr();
  if (indptr[0] != 0) {
    throw InputError(
        fmt::format("{} has a broken indptr: it starts at {}, not 0", name, indptr[0]));
  }
  for (Index line = 0; line < lines; ++line) {
    const Index end = indptr[line + 1];
    if (end < indptr[line] || end > view.entries()) {
      throw InputError(fmt::format(
          "{} has a broken indptr at {} {}: indptr[{}] is {}, but must lie from {} to the {} "
          "entries",
          name, is_csr ? "row" : "column", line + 1, line + 1, end, indptr[line], view.entries()));
    }
    for (Index k = indptr[line]; k < end; ++k) {
      const Index index = view.indices()[k];
      if (index >= 0 && index < length) continue;
      throw InputError(fmt::format(
          "{} has an index out of range in {} {}: indices[{}] is {}, but there are {} {}", name,
          is_csr ? "row" : "column", line + 1, k, index, length, is_csr ? "columns" : "rows"));
    }
  }
}

template <class T>
void add_rows(const MatrixView& view, const T* data, SparseRows& out) {
  if (view.is_sparse()) out.reserve(view.indptr()[view.rows()]);
  for (Index i = 0; i < view.rows(); ++i) {
    if (view.is_sparse()) {
      const Index end = view.indptr()[i + 1];
      for (Index k = view.indptr()[i]; k < end; ++k) out.add(view.indices()[k], data[k]);
    } else {
      const T* row = data + i * view.row_stride();
      for (Index j = 0; j < view.columns(); ++j) {
        if (const T value = row[j * view.column_stride()]; value != 0) out.add(j, value);
      }
    }
    out.end_unsorted_row();
  }
}

/// Entries of a matrix that is stored by its columns.
template <class T>
std::vector<Coordinate> list_by_column(const MatrixView& view, const T* data) {
  std::vector<Coordinate> entries;
  const auto add = [&](Index row, Index column, double value) {
    if (value == 0) return;
    entries.push_back({static_cast<SparseIndex>(row), static_cast<SparseIndex>(column), value});
  };
  for (Index j = 0; j < view.columns(); ++j) {
    if (view.is_sparse()) {
      const Index end = view.indptr()[j + 1];
      for (Index k = view.indptr()[j]; k < end; ++k) add(view.indices()[k], j, data[k]);
    } else {
      const T* column = data + j * view.column_stride();
      for (Index i = 0; i < view.rows(); ++i) add(i, j, column[i * view.row_stride()]);
    }
  }
  return entries;
}

}  // namespace

void SparseRows::reserve(Index count) {
  indices.reserve(count);
  values.reserve(count);
  prefer_huge_pages(indices.data(), indices.capacity() * sizeof(SparseIndex));
  prefer_huge_pages(values.data(), values.capacity() * sizeof(double));
}

void SparseRows::end_unsorted_row() {
  const Index first = starts.back();
  const std::span own = std::span(indices).subspan(first);
  if (std::ranges::adjacent_find(own, std::greater_equal{}) == own.end() &&
      std::ranges::count(std::span(values).subspan(first), 0.0) == 0) {
    return end_row();
  }
  std::vector<Coordinate> row;
  for (Index k = first; k < entries(); ++k) row.push_back({0, indices[k], values[k]});
  std::ranges::stable_sort(row, {}, &Coordinate::column);
  indices.resize(first);
  values.resize(first);
  for (size_t k = 0; k < row.size();) {
    const SparseIndex column = row[k].column;
    double sum = 0;
    for (; k < row.size() && row[k].column == column; ++k) sum += row[k].value;
    if (sum != 0) add(column, sum);
  }
  end_row();
}

SparseRows to_sparse_rows(const MatrixView& view, std::string_view name) {
  if (std::max(view.rows(), view.columns()) > kMaxSparseSide) {
    throw InputError(fmt::format("{} is {} by {}, but a sparse matrix has at most {} of either",
                                 name, view.rows(), view.columns(), kMaxSparseSide));
  }
  if (view.is_sparse()) check_structure(view, name);
  return with_data(view, [&](const auto* data) {
    if (view.layout() == Layout::csc || view.row_stride() < view.column_stride())
      return to_sparse_rows(list_by_column(view, data), view.rows(), view.columns());
    SparseRows out{view.columns()};
    add_rows(view, data, out);
    return out;
  });
}

SparseRows to_sparse_rows(std::span<const Coordinate> entries, Index rows, Index columns) {
  std::vector<Index> ends(rows + 1);
  for (const Coordinate& entry : entries) ++ends[entry.row + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<const Coordinate*> by_row(entries.size());
  for (const Coordinate& entry : entries) by_row[ends[entry.row]++] = &entry;

  SparseRows out{columns};
  out.reserve(std::ssize(entries));
  for (Index i = 0, k = 0; i < rows; ++i) {
    for (; k < ends[i]; ++k) out.add(by_row[k]->column, by_row[k]->value);
    out.end_unsorted_row();
  }
  return out;
}

std::vector<double> to_dense(const MatrixView& x) {
  std::vector<double> values(x.rows() * x.columns());
  for (Index i = 0; i < x.rows(); ++i) {
    const SparseRow row = sparse_row(x, i);
    for (Index k = 0; k < row.size(); ++k) values[i * x.columns() + row.columns[k]] = row.values[k];
  }
  return values;
}

}  // namespace glmsweep::detail
