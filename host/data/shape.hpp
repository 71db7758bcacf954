// What the cost of a method depends on, beside a path's terms.
#pragma once

#include <algorithm>
#include <optional>

#include "glmsweep/api.hpp"

namespace glmsweep::detail {

/// A stored entry of a sparse matrix costs a product about as much as this many dense ones.
inline constexpr Index kSparseCost = 8;

/// Of all ranks' rows.
struct Shape {
  bool is_sparse() const { return entries.has_value(); }
  /// The rows of a dense matrix of these terms whose products would cost as much.
  Index depth(Index terms) const {
    if (!entries) return rows;
    return std::min(rows, kSparseCost * (1 + (*entries + rows) / std::max<Index>(terms, 1)));
  }

  Index rows;
  /// The stored entries, if the arithmetic is sparse.
  std::optional<Index> entries = {};
};

}  // namespace glmsweep::detail
