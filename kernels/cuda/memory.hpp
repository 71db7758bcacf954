// Device memory, in the order of one stream.
#pragma once

#include <cstdlib>
#include <map>
#include <unordered_map>

#include "host/base/memory.hpp"
#include "kernels/cuda/check.hpp"

namespace glmsweep::detail::gpu {

/// Reuses released blocks, because cudaFree waits for the device. With one stream, a block can
/// be handed out again while work on it is still queued. Reuse hides overruns and stale data from
/// memory checkers, so the environment variable GLMSWEEP_CUDA_NO_POOL turns it off.
class BlockPool {
 public:
  explicit BlockPool(MemoryMeter& meter) : meter_(meter) {}
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool() { trim(); }

  void* allocate(Index bytes);
  void release(void* memory) noexcept;
  /// Gives the idle blocks back to the driver.
  void trim() noexcept;

 private:
  using Blocks = std::multimap<Index, void*>;

  void* take_from_driver(Index bytes);

  MemoryMeter& meter_;
  bool reuses_ = std::getenv("GLMSWEEP_CUDA_NO_POOL") == nullptr;
  Blocks idle_;
  /// The map's own nodes move between the two, so that release() allocates nothing.
  std::unordered_map<void*, Blocks::node_type> in_use_;
};

/// Scratch for one library call.
template <class T>
class Scratch {
 public:
  Scratch(BlockPool& pool, Index size)
      : pool_(pool), data_(static_cast<T*>(pool.allocate(size * static_cast<Index>(sizeof(T))))) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { pool_.release(data_); }

  T* data() const { return data_; }

 private:
  BlockPool& pool_;
  T* data_;
};

}  // namespace glmsweep::detail::gpu
