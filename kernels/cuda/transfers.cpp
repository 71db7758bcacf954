#include "kernels/cuda/transfers.hpp"

#include <algorithm>
#include <cstring>

namespace glmsweep::detail::gpu {
namespace {

constexpr Index kStageBytes = Index{16} << 20;
/// What one thread copies at a time. Less than two of them are left to the driver.
constexpr Index kPieceBytes = Index{1} << 19;

}  // namespace

Transfers::Event Transfers::make_event() {
  return create<Event>("cudaEventCreate", cudaEventCreateWithFlags, cudaEventDisableTiming);
}

Transfers::Pinned Transfers::make_pinned() {
  return create<Pinned>("cudaMallocHost",
                        [](void** memory) { return cudaMallocHost(memory, kStageBytes); });
}

void Transfers::finish() noexcept {
  cudaStreamSynchronize(copies_.get());
  for (Slot& slot : slots_) slot.memory.reset();
  cudaStreamSynchronize(stream_);
}

void Transfers::upload(void* device, const void* host, Index bytes, int threads) {
  if (bytes == 0) return;
  if (bytes < 2 * kPieceBytes) {
    return check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream_),
                 "an upload");
  }
  const auto copy = [=](char* to, Index first, Index count) {
    std::memcpy(to, static_cast<const char*>(host) + first, count);
  };
  send(device, copy, bytes, threads, stream_);
}

void Transfers::send(void* device, const Filler& fill, Index bytes, int threads,
                     cudaStream_t stream) {
  for (Index first = 0; first < bytes; first += kStageBytes) {
    const Stage& stage = stages_[stages_used_++ % stages_.size()];
    const Index size = std::min(kStageBytes, bytes - first);
    char* const pinned = static_cast<char*>(stage.memory.get());
    check(cudaEventSynchronize(stage.sent.get()), "an upload");
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (size > kPieceBytes)
    for (Index at = 0; at < size; at += kPieceBytes) {
      fill(pinned + at, first + at, std::min(kPieceBytes, size - at));
    }
    check(cudaMemcpyAsync(static_cast<char*>(device) + first, pinned, size, cudaMemcpyHostToDevice,
                          stream),
          "an upload");
    check(cudaEventRecord(stage.sent.get(), stream), "an upload");
  }
}

void Transfers::upload_beside(void* device, const Filler& fill, Index bytes, int threads) {
  send(device, fill, bytes, threads, copies_.get());
  check(cudaEventRecord(copied_.get(), copies_.get()), "an upload");
  check(cudaStreamWaitEvent(stream_, copied_.get(), 0), "an upload");
}

void Transfers::stream_in(const Filler& fill, Index bytes, int threads,
                          const std::function<void(const void*)>& use) {
  constexpr const char* kDoing = "streaming rows";
  Slot& slot = slots_[slots_used_++ % slots_.size()];
  if (!slot.memory || slot.bytes < bytes) {
    slot.memory.emplace(pool_, bytes);
    slot.bytes = bytes;
    // The copies' stream may use the new memory only once the work's stream has allocated it.
    check(cudaEventRecord(slot.read.get(), stream_), kDoing);
  }
  check(cudaStreamWaitEvent(copies_.get(), slot.read.get(), 0), kDoing);
  upload_beside(slot.memory->data(), fill, bytes, threads);
  use(slot.memory->data());
  check(cudaEventRecord(slot.read.get(), stream_), kDoing);
}

void Transfers::download(void* host, const void* device, Index bytes) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream_), "a download");
  check(cudaStreamSynchronize(stream_), "the work before a download");
}

}  // namespace glmsweep::detail::gpu
