#include "kernels/cuda/memory.hpp"

#include <algorithm>
#include <cstring>

namespace glmsweep::detail::gpu {
namespace {

constexpr Index kMegabyte = Index{1} << 20;
constexpr Index kStageBytes = 16 * kMegabyte;
/// What one thread copies at a time. Less than two of them are left to the driver.
constexpr Index kPieceBytes = kMegabyte / 2;

void copy_in_parallel(char* to, const char* from, Index bytes, int threads) {
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (Index at = 0; at < bytes; at += kPieceBytes) {
    std::memcpy(to + at, from + at, std::min(kPieceBytes, bytes - at));
  }
}

}  // namespace

void* BlockPool::allocate(Index bytes) {
  bytes = std::max<Index>(bytes, 1);
  auto block = idle_.lower_bound(bytes);
  if (block == idle_.end() || block->first > 2 * bytes) {
    void* memory = nullptr;
    if (cudaMalloc(&memory, bytes) != cudaSuccess) {
      cudaGetLastError();
      trim();
      const std::string doing = "allocating " + std::to_string(bytes / kMegabyte + 1) + " MiB";
      check(cudaMalloc(&memory, bytes), doing.c_str());
    }
    block = idle_.emplace(bytes, memory);
  }
  void* memory = block->second;
  Blocks::node_type& node = in_use_[memory];
  node = idle_.extract(block);
  return memory;
}

void BlockPool::release(void* memory) noexcept {
  idle_.insert(std::move(in_use_.extract(memory).mapped()));
  if (!reuses_) trim();
}

void BlockPool::trim() noexcept {
  for (const auto& block : idle_) cudaFree(block.second);
  idle_.clear();
}

Transfers::Transfers(cudaStream_t stream) : stream_(stream) {
  for (Stage& stage : stages_) {
    stage.memory = create<decltype(stage.memory)>(
        "cudaMallocHost", [](void** memory) { return cudaMallocHost(memory, kStageBytes); });
    stage.sent = create<decltype(stage.sent)>("cudaEventCreate", cudaEventCreateWithFlags,
                                              cudaEventDisableTiming);
  }
}

void Transfers::upload(void* device, const void* host, Index bytes, int threads) {
  if (bytes == 0) return;
  if (bytes < 2 * kPieceBytes) {
    return check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream_),
                 "an upload");
  }
  for (Index at = 0; at < bytes; at += kStageBytes) {
    const Stage& stage = stages_[at / kStageBytes % stages_.size()];
    const Index size = std::min(kStageBytes, bytes - at);
    check(cudaEventSynchronize(stage.sent.get()), "an upload");
    copy_in_parallel(static_cast<char*>(stage.memory.get()), static_cast<const char*>(host) + at,
                     size, threads);
    check(cudaMemcpyAsync(static_cast<char*>(device) + at, stage.memory.get(), size,
                          cudaMemcpyHostToDevice, stream_),
          "an upload");
    check(cudaEventRecord(stage.sent.get(), stream_), "an upload");
  }
}

void Transfers::download(void* host, const void* device, Index bytes) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream_), "a download");
  check(cudaStreamSynchronize(stream_), "the work before a download");
}

}  // namespace glmsweep::detail::gpu
