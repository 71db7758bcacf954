// Which of a sweep's models the reference solver re-solves.
#pragma once

#include <map>
#include <set>
#include <utility>

#include "glmsweep/result.hpp"

namespace glmsweep::reference {

/// Points by (split, degree). The models under one key share their rows and terms.
using Sample = std::map<std::pair<Index, int>, std::set<Index>>;

/// The chosen point on all rows, and converged points from both ends and the inside of the grid on
/// all rows and on up to three splits. `rows` is the size of the data: large data gets one split.
Sample choose_sample(const Result& result, Index rows);

}  // namespace glmsweep::reference
