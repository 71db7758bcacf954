#include "host/data/row_sample.hpp"

#include <cmath>
#include <numeric>

namespace glmsweep::detail {

RowSample RowSample::of_rows(std::span<const double> values, Index size) {
  RowSample sample;
  sample.rows_ = std::ssize(values) / size;
  sample.values_.reserve(values.size());
  for (Index j = 0; j <= size; ++j) sample.starts_.push_back(j * sample.rows_);
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < sample.rows_; ++i) sample.values_.push_back(values[i * size + j]);
  }
  return sample;
}

RowSample RowSample::of_pairs(std::span<const double> pairs, Index rows, Index size) {
  RowSample sample;
  sample.rows_ = rows;
  sample.values_.resize(pairs.size() / 2);
  // Each column is filled from its end, which leaves its start in `starts`.
  std::vector<Index>& starts = sample.starts_;
  starts.resize(size + 1);
  for (size_t k = 0; k < pairs.size(); k += 2) ++starts[static_cast<Index>(pairs[k])];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (size_t k = 0; k < pairs.size(); k += 2)
    sample.values_[--starts[static_cast<Index>(pairs[k])]] = pairs[k + 1];
  return sample;
}

bool RowSample::is_finite() const {
  return std::ranges::all_of(values_, [](double value) { return std::isfinite(value); });
}

std::vector<double> RowSample::entries(Index j) const {
  std::vector<double> column(rows_);
  std::ranges::copy(stored(j), column.begin());
  return column;
}

double RowSample::median(Index j) const {
  return 2 * std::ssize(stored(j)) < rows_ ? 0 : detail::median(entries(j));
}

}  // namespace glmsweep::detail
