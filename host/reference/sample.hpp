// Which of a sweep's models the reference solver re-solves.
#pragma once

#include <compare>
#include <map>
#include <set>

#include "glmsweep/result.hpp"

namespace glmsweep::reference {

/// The models of a group share their rows, terms, penalty factors and target.
struct Group {
  Index split = 0;
  Index path = 0;
  Index target = 0;

  auto operator<=>(const Group&) const = default;
};

/// Points by group.
using Sample = std::map<Group, std::set<Index>>;

/// The chosen points of the first, middle and last targets on all rows. Then, of the models that
/// `result` has kept, converged points from both ends and the inside of the grid, on all rows and
/// on up to three splits. `rows` is the size of the data: large data gets one split.
Sample choose_sample(const Result& result, Index rows);

}  // namespace glmsweep::reference
