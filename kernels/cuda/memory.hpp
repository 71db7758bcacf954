// Device memory, in the order of one stream.
#pragma once

#include <unordered_map>

#include "host/base/memory.hpp"
#include "kernels/cuda/check.hpp"

namespace glmsweep::detail::gpu {

/// A pool of CUDA's stream-ordered allocator, with its use metered. It is private, so that trimming
/// it leaves the caller's pools alone. It takes cudaMalloc on a GPU without such pools, or if
/// the environment has GLMSWEEP_CUDA_NO_POOL.
class MemoryPool {
 public:
  MemoryPool(int ordinal, MemoryMeter& meter);

  void set_stream(cudaStream_t stream) { stream_ = stream; }
  /// The pool keeps released memory for reuse up to this size.
  void keep_at_most(Index bytes);
  void* allocate(Index bytes);
  void release(void* memory) noexcept;
  /// Gives back to the driver what has been released before the stream's last synchronisation.
  void trim() noexcept {
    if (pool_) cudaMemPoolTrimTo(pool_.get(), 0);
  }

 private:
  MemoryMeter& meter_;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
  cudaStream_t stream_ = nullptr;
  std::unordered_map<void*, Index> sizes_;
};

/// Scratch for one library call.
template <class T>
class Scratch {
 public:
  Scratch(MemoryPool& pool, Index size)
      : pool_(pool), data_(static_cast<T*>(pool.allocate(size * static_cast<Index>(sizeof(T))))) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { pool_.release(data_); }

  T* data() const { return data_; }

 private:
  MemoryPool& pool_;
  T* data_;
};

}  // namespace glmsweep::detail::gpu
