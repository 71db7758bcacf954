// A segmented scan by one team, in an order that does not depend on the team's size.
#pragma once

#include "kernels/matrix.hpp"

namespace glmsweep::detail {

/// Replaces each at(k), for k below n, by the sum of those from start(k) to k. The segments that
/// start() marks do not overlap. The members scan a part each, and the parts' totals are carried
/// on.
template <class Team, class At, class Start>
GLMSWEEP_DEVICE void running_sums(Team& team, Index n, At at, Start start) {
  constexpr Index kMaxParts = 256;
  constexpr Index kMinPart = 16;
  const Index part = greater(kMinPart, ceil_div(n, kMaxParts));
  const Index parts = ceil_div(n, part);
  team.for_each(parts, [&](Index p) {
    for (Index k = p * part + 1; k < lesser(n, (p + 1) * part); ++k) {
      if (start(k) < k) at(k) += at(k - 1);
    }
  });
  const auto carry = [&](Index k, Index first) {
    if (k < n && start(k) < first) at(k) += at(first - 1);
  };
  team.once([&] {
    for (Index first = part; first < n; first += part) carry(first + part - 1, first);
  });
  team.for_each(Entries{part - 1, greater<Index>(parts - 1, 0)},
                [&](Index i, Index p) { carry((p + 1) * part + i, (p + 1) * part); });
}

}  // namespace glmsweep::detail
