// Stands in for NVTX, and keeps the ranges in the counters.
#pragma once

#include "emulator/counters.hpp"

// NOLINTBEGIN(readability-identifier-naming)
inline void nvtxRangePushA(const char* name) {
  glmsweep::emulator::counters().range_names.insert(name);
  ++glmsweep::emulator::counters().open_ranges;
}
inline void nvtxRangePop() { --glmsweep::emulator::counters().open_ranges; }
// NOLINTEND(readability-identifier-naming)
