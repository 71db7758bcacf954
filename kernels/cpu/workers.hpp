// The CPU's threads. A lane that has finished its own work takes parts of the others'.
#pragma once

#include <functional>

#include "kernels/portable.hpp"

namespace glmsweep::detail {

/// Runs work(lane) on `lanes` threads, and rethrows the first lane's exception.
void run_on_lanes(int lanes, const std::function<void(int)>& work);

/// How many lanes run beside and with this thread, or 0 outside run_on_lanes().
int lanes_at_work();

/// Runs part(k), which must not throw, for each k below `parts`. Which thread takes a part varies,
/// so results must not depend on it.
void share_with_idle_lanes(Index parts, const std::function<void(Index)>& part);

}  // namespace glmsweep::detail
