// A pass for models that have an intercept and no terms. It needs no x.
#pragma once

#include "kernels/families/families.hpp"
#include "kernels/matrix.hpp"
#include "kernels/ops/core/replicate.hpp"

namespace glmsweep::detail {

/// Sets out(:, item) to the weighted sums of the loss and its two derivatives over the training
/// rows. An item is one replicate on one chunk of the rows.
struct NullSums {
  FamilySpec family;
  const Replicate* replicates;
  const double* intercepts;
  Index rows;
  Index chunk_rows;
  Mat out;

  GLMSWEEP_ANYWHERE Index chunks() const { return ceil_div(rows, chunk_rows); }

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Replicate own = replicates[item / chunks()];
    const double intercept = intercepts[item / chunks()];
    const Index first = item % chunks() * chunk_rows;
    // With no offsets, a multiple of 0 stands in for them, so that the loop has no branch.
    const double* offset = own.offset != nullptr ? own.offset : own.weight;
    const double share = own.offset != nullptr ? 1 : 0;
    const Triple total = with_family(family, [&](auto functor) {
      return team.sum3(lesser(chunk_rows, rows - first), [&](Index k) {
        const Index i = first + k;
        const double z = intercept + share * offset[i];
        const double given = own.weight[i];
        const double weight = own.rows.trains(i) ? given : 0;
        const RowFit fit = functor.fit(own.target[i], z);
        return Triple{weight * fit.loss, weight * fit.residual,
                      weight * functor.curvature(own.target[i], z)};
      });
    });
    team.once([&] {
      out(0, item) = total.first;
      out(1, item) = total.second;
      out(2, item) = total.third;
    });
  }
};

}  // namespace glmsweep::detail
