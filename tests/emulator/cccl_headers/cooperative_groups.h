// A stand-in for the barrier of a whole grid.
#pragma once

// NOLINTBEGIN(readability-identifier-naming)
namespace cooperative_groups {

struct grid_group {
  void sync() const {
    __syncthreads();
    if (threadIdx.x == 0) glmsweep::emulator::meet_blocks(nullptr, gridDim.x);
    __syncthreads();
  }
};

inline grid_group this_grid() { return {}; }

}  // namespace cooperative_groups
// NOLINTEND(readability-identifier-naming)
