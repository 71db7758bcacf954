// Copies between the host and the device.
#pragma once

#include <array>
#include <optional>

#include "kernels/backend.hpp"
#include "kernels/cuda/memory.hpp"

namespace glmsweep::detail::gpu {

/// The driver stages pageable memory on one thread, at a fraction of the bus's rate. Here all
/// threads fill one pinned buffer while another is on the bus.
class Transfers {
 public:
  explicit Transfers(MemoryPool& pool) : pool_(pool) {}
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;

  /// The stream of the device's work.
  void set_stream(cudaStream_t stream) { stream_ = stream; }
  /// Waits for both streams, and gives the slots back.
  void finish() noexcept;

  /// As in Backend.
  void upload(void* device, const void* host, Index bytes, int threads);
  void upload_beside(void* device, const Filler& fill, Index bytes, int threads);
  void stream_in(const Filler& fill, Index bytes, int threads,
                 const std::function<void(const void*)>& use);
  void download(void* host, const void* device, Index bytes);

 private:
  using Event = Owned<cudaEvent_t, cudaEventDestroy>;
  using Pinned = Owned<void*, cudaFreeHost>;

  static Event make_event();
  static Pinned make_pinned();

  struct Stage {
    Pinned memory = make_pinned();
    Event sent = make_event();
  };
  /// Room for streamed data. One is filled on the copies' stream while the work reads the other.
  struct Slot {
    std::optional<Scratch<char>> memory;
    Index bytes = 0;
    Event read = make_event();
  };

  void send(void* device, const Filler& fill, Index bytes, int threads, cudaStream_t stream);

  MemoryPool& pool_;
  cudaStream_t stream_ = nullptr;
  OwnedStream copies_ = make_stream();
  Event copied_ = make_event();
  std::array<Stage, 3> stages_;
  std::array<Slot, 2> slots_;
  size_t stages_used_ = 0;
  size_t slots_used_ = 0;
};

}  // namespace glmsweep::detail::gpu
