#include "kernels/cuda/memory.hpp"

#include <cstdlib>

namespace glmsweep::detail::gpu {

MemoryPool::MemoryPool(int ordinal, MemoryMeter& meter) : meter_(meter) {
  if (std::getenv("GLMSWEEP_CUDA_NO_POOL") != nullptr) return;
  if (attribute_of(ordinal, cudaDevAttrMemoryPoolsSupported) == 0) return;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  pool_ = create<decltype(pool_)>("cudaMemPoolCreate", cudaMemPoolCreate, &properties);
}

void MemoryPool::keep_at_most(Index bytes) {
  if (!pool_) return;
  check(cudaMemPoolSetAttribute(pool_.get(), cudaMemPoolAttrReleaseThreshold, &bytes), "a pool");
}

void* MemoryPool::allocate(Index bytes) {
  bytes = std::max<Index>(bytes, 1);
  meter_.add(bytes);
  void* memory = nullptr;
  const auto take = [&] {
    return pool_ ? cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream_)
                 : cudaMalloc(&memory, bytes);
  };
  cudaError_t status = take();
  if (status == cudaErrorMemoryAllocation) {
    // What the pool holds may be too scattered to reuse.
    cudaGetLastError();
    cudaStreamSynchronize(stream_);
    trim();
    status = take();
  }
  if (status != cudaSuccess) {
    meter_.remove(bytes);
    check(status, ("allocating " + describe_bytes(static_cast<double>(bytes))).c_str());
  }
  sizes_[memory] = bytes;
  return memory;
}

void MemoryPool::release(void* memory) noexcept {
  pool_ ? cudaFreeAsync(memory, stream_) : cudaFree(memory);
  meter_.remove(sizes_.extract(memory).mapped());
}

}  // namespace glmsweep::detail::gpu
