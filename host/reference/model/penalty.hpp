// The penalty of problem.hpp, in standard units.
#pragma once

#include <algorithm>
#include <cmath>

#include "host/reference/model/linear_algebra.hpp"

namespace glmsweep::reference {

struct Penalty {
  /// These have an entry for each column. The bounds have none if there are no bounds.
  Vector l1;
  Vector ridge;
  Vector lower = {};
  Vector upper = {};
  /// For the group lasso: the entries of u in each penalised group.
  std::vector<std::vector<Index>> groups = {};

  bool is_bounded(size_t column) const {
    return !lower.empty() && (std::isfinite(lower[column]) || std::isfinite(upper[column]));
  }
  bool is_free(Index column) const {
    return l1[column] == 0 && ridge[column] == 0 && !is_bounded(column);
  }
  double within_bounds(size_t column, double value) const {
    return lower.empty() ? value : std::clamp(value, lower[column], upper[column]);
  }
  double l1_of(Index entry) const { return l1[entry % std::ssize(l1)]; }
  double group_norm(std::span<const Index> entries, const Vector& u) const {
    double norm = 0;
    for (const Index e : entries) norm = std::hypot(norm, l1_of(e) * u[e]);
    return norm;
  }
};

}  // namespace glmsweep::reference
