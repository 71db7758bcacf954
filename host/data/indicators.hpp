// A feature that is only ever 0 or 1 equals its own powers. A polynomial term that repeats such a
// feature is therefore a copy of a lower term, and would take part of that term's effect.
#pragma once

#include "glmsweep/result.hpp"
#include "host/comm/collective.hpp"
#include "host/spec/target.hpp"

namespace glmsweep::detail {

/// `terms`, with each such copy emptied, which makes it 0 on every row; see GatherRows. `x` and
/// `target` are of this rank's rows. Rows of weight 0 do not count.
std::vector<Term> without_powers_of_indicators(std::vector<Term> terms, const MatrixView& x,
                                               const Target& target, Collective& ranks);

}  // namespace glmsweep::detail
