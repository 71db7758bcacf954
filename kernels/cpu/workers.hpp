// The CPU's threads. A worker that has finished its own work takes parts of the others'.
#pragma once

#include <functional>

#include "kernels/portable.hpp"

namespace glmsweep::detail {

/// Runs work(worker) on `workers` threads, and rethrows the first worker's exception.
void run_on_workers(int workers, const std::function<void(int)>& work);

/// How many workers run beside and with this thread, or 0 outside run_on_workers().
int workers_at_work();

/// Runs part(k), which must not throw, for each k below `parts`. Which thread takes a part varies,
/// so results must not depend on it.
void share_with_idle_workers(Index parts, const std::function<void(Index)>& part);

}  // namespace glmsweep::detail
