// A few rows on the host, for statistics that outliers must not move.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "host/base/sparse_rows.hpp"

namespace glmsweep::detail {

/// The upper of the two middle values, if their count is even. There must be some.
inline double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

class RowSample {
 public:
  /// From rows of `size` entries, one after another.
  static RowSample of_rows(std::span<const double> values, Index size);
  /// From pairs of a column and a value, which leave out the zeros of `rows` rows.
  static RowSample of_pairs(std::span<const double> pairs, Index rows, Index size);

  bool is_finite() const;
  /// The values of a column. Some or all of its zeros may be left out.
  std::span<const double> stored(Index j) const {
    return {values_.begin() + starts_[j], values_.begin() + starts_[j + 1]};
  }
  /// All of them. They are in the order of the rows only if the sample is of_rows().
  std::vector<double> entries(Index j) const;
  double median(Index j) const;

 private:
  Index rows_ = 0;
  std::vector<Index> starts_;
  std::vector<double> values_;
};

}  // namespace glmsweep::detail
