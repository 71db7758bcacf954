// Harrell's C-index. Two rows of a stratum can be compared if one has an event that the other is
// known to outlive. C is the weighted share of such pairs in which that first row has the higher
// risk, and a tie in risk counts half.
#pragma once

#include "host/data/risk_order.hpp"

namespace glmsweep::detail {

/// For each column of z, which has the linear predictors of these rows of the data. It is NaN if no
/// pair can be compared. The pairs are counted on the host.
std::vector<double> concordances(Backend& backend, const Target& target,
                                 std::span<const Index> rows, Mat z);

}  // namespace glmsweep::detail
