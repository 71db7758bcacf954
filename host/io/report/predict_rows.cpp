#include "host/io/report/predict_rows.hpp"

#include <algorithm>

#include "host/base/views.hpp"
#include "host/families/traits.hpp"

namespace glmsweep::io {
namespace {

/// Empty for a column that was not given.
std::vector<double> values_at(const MatrixView& column, std::span<const Index> rows) {
  std::vector<double> values;
  if (column.rows() == 0) return values;
  for (const Index row : rows) values.push_back(column(row));
  return values;
}

MatrixView transpose_view(const MatrixView& x) {
  return detail::with_data(x, [&](const auto* data) {
    return MatrixView(data, x.columns(), x.rows(), x.column_stride(), x.row_stride())
        .in(x.storage());
  });
}

/// [rows, columns] of a dense matrix. The rows ascend.
std::vector<double> copy_entries(const MatrixView& x, std::span<const Index> rows,
                                 std::span<const Index> columns) {
  std::vector<double> values;
  values.reserve(rows.size() * columns.size());
  // A mapped file may be larger than the memory, so its pages are given back along the way.
  const Index stretch = detail::block_rows(x);
  Index held_from = rows.empty() ? 0 : rows.front();
  for (const Index row : rows) {
    for (const Index column : columns) values.push_back(x(row, column));
    if (row - held_from < stretch && row != rows.back()) continue;
    detail::drop_pages(x, held_from, row + 1 - held_from);
    held_from = row;
  }
  return values;
}

}  // namespace

RowPredictor::RowPredictor(const Model& model, const Dataset& data)
    : data_(data), features_(model.features, -1) {
  const Index outputs = detail::traits_of(model.family).is_softmax ? model.outputs() : 1;
  const Index width = 1 + std::ssize(model.terms);
  std::vector<bool> is_used(width);
  is_used[0] = true;
  for (Index k = 0; k < outputs; ++k) {
    for (Index j = 1; j < width; ++j) {
      if (model.coefficients[k * width + j] != 0) is_used[j] = true;
    }
  }
  for (Index k = 0; k < outputs; ++k) {
    for (Index j = 0; j < width; ++j) {
      if (is_used[j]) model_.coefficients.push_back(model.coefficients[k * width + j]);
    }
  }
  for (Index j = 1; j < width; ++j) {
    if (!is_used[j]) continue;
    for (const Index column : model_.terms.emplace_back(model.terms[j - 1])) features_[column] = 0;
  }
  // The features keep their order, and so do the factors of each term.
  for (Index column = 0; column < model.features; ++column) {
    if (features_[column] < 0) continue;
    features_[column] = std::ssize(columns_);
    columns_.push_back(column);
  }
  for (Term& term : model_.terms) {
    for (Index& factor : term) factor = features_[factor];
  }
  model_.family = model.family;
  model_.family_parameters = model.family_parameters;
  model_.features = std::ssize(columns_);
  model_.classes = model.classes;
  model_.has_offset = model.has_offset;
  model_.has_exposure = model.has_exposure;
}

Index RowPredictor::work_per_row() const {
  const MatrixView& x = data_.x();
  const Index terms = x.is_sparse() ? x.entries() / std::max<Index>(x.rows(), 1)
                                    : std::max(model_.features, std::ssize(model_.terms));
  return terms + model_.outputs();
}

std::vector<double> RowPredictor::predict(std::span<const Index> rows) const {
  constexpr Index kBlockNumbers = Index{1} << 20;
  const auto block = static_cast<size_t>(1 + kBlockNumbers / work_per_row());
  std::vector<double> all;
  for (size_t first = 0; first < rows.size(); first += block) {
    const auto own = predict_block(rows.subspan(first, std::min(block, rows.size() - first)));
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

std::vector<double> RowPredictor::predict_block(std::span<const Index> rows) const {
  const std::vector<double> offset = values_at(data_.extras().offset, rows);
  const std::vector<double> exposure = values_at(data_.extras().exposure, rows);
  const RowExtras extras{.offset = offset, .exposure = exposure};
  const MatrixView& x = data_.x();
  if (x.is_sparse()) return model_.predict(sparse_rows(rows).view(), extras);
  // x is read in the order in which it is stored.
  const Index count = std::ssize(rows);
  if (x.row_stride() >= x.column_stride()) {
    const std::vector<double> values = copy_entries(x, rows, columns_);
    return model_.predict(MatrixView::row_major(values.data(), count, model_.features), extras);
  }
  const std::vector<double> values = copy_entries(transpose_view(x), columns_, rows);
  return model_.predict(MatrixView::column_major(values.data(), count, model_.features), extras);
}

detail::SparseRows RowPredictor::sparse_rows(std::span<const Index> rows) const {
  using detail::SparseIndex;
  const MatrixView& x = data_.x();
  const bool is_by_row = x.layout() == Layout::csr;
  // A line is a row of CSR or a column of CSC. The wanted lines are read, and of their entries
  // those are kept whose index has a place in the result.
  std::vector<Index> row_places(is_by_row ? 0 : x.rows(), -1);
  for (Index k = 0; !is_by_row && k < std::ssize(rows); ++k) row_places[rows[k]] = k;
  const std::span<const Index> lines = is_by_row ? rows : std::span(columns_);
  const std::vector<Index>& places = is_by_row ? features_ : row_places;

  std::vector<detail::Coordinate> entries;
  SparseIndex line = 0;
  for (const Index own : lines) {
    for (Index k = x.indptr()[own]; k < x.indptr()[own + 1]; ++k) {
      const auto place = static_cast<SparseIndex>(places[x.indices()[k]]);
      if (place < 0) continue;
      const double value =
          detail::with_data(x, [k](const auto* data) { return static_cast<double>(data[k]); });
      entries.push_back({is_by_row ? line : place, is_by_row ? place : line, value});
    }
    ++line;
  }
  return detail::to_sparse_rows(entries, std::ssize(rows), model_.features);
}

}  // namespace glmsweep::io
