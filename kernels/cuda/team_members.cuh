// The threads that make up a team on a GPU: one block, or several that meet in device memory.
#pragma once

#include <cooperative_groups.h>

#include <cuda/barrier>

#include "kernels/cuda/team_shape.hpp"

namespace glmsweep::detail::gpu {

/// A reduction has up to this many values.
inline constexpr int kMaxReduced = 3;

/// Each block of a launch has one. A team uses the barrier of its first block.
struct alignas(128) Meeting {
  cuda::barrier<cuda::thread_scope_device> barrier;
  /// The block's part of a reduction. Reductions take the two rows in turn, so that a block may
  /// write the next one while others still read the last.
  double parts[2][kMaxReduced];
};

struct OneBlock {
  __device__ OneBlock(Meeting* /*meetings*/, unsigned /*blocks*/) {}

  __device__ static unsigned team() { return blockIdx.x; }
  __device__ static unsigned index() { return threadIdx.x; }
  __device__ static unsigned count() { return blockDim.x; }
  __device__ static void sync() { __syncthreads(); }

  /// Returns whether `values` now holds parts that the block must still reduce.
  template <int kCount, class Merge>
  __device__ static bool exchange(double (&/*values*/)[kCount], Merge /*merge*/) {
    return false;
  }
};

/// With more than one block to a team, the launch must be cooperative.
class SomeBlocks {
 public:
  __device__ SomeBlocks(Meeting* meetings, unsigned blocks)
      : blocks_(blocks), place_(blockIdx.x % blocks), meetings_(meetings) {
    if (blocks_ == 1) return;
    meetings_ += blockIdx.x - place_;
    if (index() == 0) init(&meetings_->barrier, blocks_);
    cooperative_groups::this_grid().sync();
  }

  __device__ unsigned team() const { return blockIdx.x / blocks_; }
  __device__ unsigned index() const { return place_ * blockDim.x + threadIdx.x; }
  __device__ unsigned count() const { return blocks_ * blockDim.x; }

  __device__ void sync() const {
    __syncthreads();
    if (blocks_ == 1) return;
    if (threadIdx.x == 0) meetings_->barrier.arrive_and_wait();
    __syncthreads();
  }

  /// Takes the block's own result. Each block is left with all blocks' results, shared among its
  /// threads in the same way.
  template <int kCount, class Merge>
  __device__ bool exchange(double (&values)[kCount], Merge merge) {
    if (blocks_ == 1) return false;
    turn_ = 1 - turn_;
    for (int k = 0; k < kCount && threadIdx.x == 0; ++k)
      meetings_[place_].parts[turn_][k] = values[k];
    sync();
    for (int k = 0; k < kCount; ++k) {
      values[k] = 0;
      for (unsigned block = threadIdx.x; block < blocks_; block += blockDim.x)
        values[k] = merge(values[k], meetings_[block].parts[turn_][k]);
    }
    return true;
  }

 private:
  unsigned blocks_;
  /// This block's place in its team.
  unsigned place_;
  Meeting* meetings_;
  int turn_ = 0;
};

}  // namespace glmsweep::detail::gpu
