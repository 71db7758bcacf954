// Runs the shared kernels on one thread, with the widest vectors that the processor has.
#pragma once

#include "kernels/kernel.hpp"

namespace glmsweep::detail {

void run_items(const Kernel& kernel, Index begin, Index end);

/// The instruction set that run_items() uses.
const char* simd_name();

}  // namespace glmsweep::detail
