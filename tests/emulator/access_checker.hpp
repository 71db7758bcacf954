// Checks each load and store of a running kernel: where it points, whether the memory holds a
// value, and whether it races with another thread's.
#pragma once

#include <cstddef>

#include "address_range.hpp"
#include "grid.hpp"
#include "race_detector.hpp"

namespace glmsweep::emulator {

// Accesses are checked between these calls. The scheduler tells the returned detector of barriers.
RaceDetector& begin_checking(const KernelCall& call, AddressRange thread_stacks);
void end_checking();
bool kernel_is_running();

// Does nothing outside a kernel, since host code in a .cu file is instrumented too.
void check_access(const void* pointer, std::size_t size, AccessKind kind);

}  // namespace glmsweep::emulator
