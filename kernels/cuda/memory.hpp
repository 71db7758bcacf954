// Device memory and transfers, all in the order of one stream.
#pragma once

#include <array>
#include <cstdlib>
#include <map>
#include <unordered_map>

#include "kernels/cuda/check.hpp"

namespace glmsweep::detail::gpu {

/// Reuses released blocks, because cudaFree waits for the device. With one stream, a block can
/// be handed out again while work on it is still queued. Reuse hides overruns and stale data from
/// memory checkers, so the environment variable GLMSWEEP_CUDA_NO_POOL turns it off.
class BlockPool {
 public:
  BlockPool() = default;
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool() { trim(); }

  void* allocate(Index bytes);
  void release(void* memory) noexcept;
  /// Gives the idle blocks back to the driver.
  void trim() noexcept;

 private:
  using Blocks = std::multimap<Index, void*>;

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

/// The driver stages pageable memory on one thread, at a fraction of the bus's rate. Here all
/// threads fill one pinned buffer while another is on the bus.
class Transfers {
 public:
  explicit Transfers(cudaStream_t stream);
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;
  /// A pinned buffer may still be on the bus.
  ~Transfers() { cudaStreamSynchronize(stream_); }

  void upload(void* device, const void* host, Index bytes, int threads);
  void download(void* host, const void* device, Index bytes);

 private:
  struct Stage {
    Owned<void*, cudaFreeHost> memory;
    Owned<cudaEvent_t, cudaEventDestroy> sent;
  };

  cudaStream_t stream_;
  std::array<Stage, 3> stages_;
};

}  // namespace glmsweep::detail::gpu
