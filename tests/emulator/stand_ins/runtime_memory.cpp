// Stand-ins for the CUDA runtime's allocation and copy functions.
//
// Copying bytes that hold no value is allowed, as a matrix may have padding. The copy holds none
// either: on the device it stays uninitialised, and on the host it reads as NaN.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <map>

#include "counters.hpp"
#include "device_memory.hpp"
#include "failure.hpp"
#include "last_error.hpp"
#include "planned_failure.hpp"
#include "streams.hpp"

using namespace glmsweep::emulator;

// What a cudaMemPool_t points to. It never reuses an address, so that stale pointers and data show.
// But it counts an allocation only where a real pool would have to grow.
struct CUmemPoolHandle_st {  // NOLINT(readability-identifier-naming)
  std::size_t used = 0;
  std::size_t reserved = 0;
  std::size_t release_threshold = 0;

  void trim(std::size_t kept) { reserved = std::max(used, std::min(reserved, kept)); }
};

namespace {

constexpr const char* kSource = "cudaMemcpyAsync source";
constexpr const char* kDestination = "cudaMemcpyAsync destination";

std::map<Address, std::size_t>& pinned_sizes() {
  static auto* sizes = new std::map<Address, std::size_t>;
  return *sizes;
}

struct Pooled {
  cudaMemPool_t pool;
  std::size_t size;
};

std::map<Address, Pooled>& pooled_allocations() {
  static auto* sizes = new std::map<Address, Pooled>;
  return *sizes;
}

// Returns whether the memory is pinned. Only then is its extent known, and checked.
bool check_host_buffer(const char* name, const void* pointer, std::size_t size) {
  DeviceMemory::instance().require_host_pointer(name, pointer);
  const auto next = pinned_sizes().upper_bound(address_of(pointer));
  if (next == pinned_sizes().begin()) return false;
  const AddressRange pinned{std::prev(next)->first, std::prev(next)->second};
  if (!pinned.contains(address_of(pointer))) return false;
  if (!pinned.contains({address_of(pointer), size}))
    fail("{}: extends beyond its allocation", name);
  return true;
}

cudaError_t count_allocation(const void* pointer) {
  if (pointer == nullptr) return set_last_error(cudaErrorMemoryAllocation);
  ++counters().allocations;
  ++counters().live_allocations;
  return cudaSuccess;
}

void upload(void* destination, const void* source, std::size_t size, cudaStream_t stream) {
  DeviceMemory& memory = DeviceMemory::instance();
  memory.require_allocated(kDestination, destination, size);
  if (check_host_buffer(kSource, source, size)) {
    Streams::instance().watch_pinned_upload(stream, source, size);
  }
  std::memcpy(destination, source, size);
  memory.mark_initialised(destination, size);
  Streams::instance().note_upload(stream, {address_of(destination), size});
  counters().bytes_uploaded += static_cast<std::int64_t>(size);
}

void download(void* destination, const void* source, std::size_t size, cudaStream_t stream) {
  DeviceMemory::instance().require_allocated(kSource, source, size);
  check_host_buffer(kDestination, destination, size);
  Streams::instance().defer_download(stream, destination, source, size);
  counters().bytes_downloaded += static_cast<std::int64_t>(size);
}

void copy_on_device(void* destination, const void* source, std::size_t size) {
  const DeviceMemory& memory = DeviceMemory::instance();
  memory.require_allocated(kSource, source, size);
  memory.require_allocated(kDestination, destination, size);
  if (AddressRange{address_of(source), size}.overlaps({address_of(destination), size})) {
    fail("cudaMemcpyAsync: source and destination overlap");
  }
  std::memcpy(destination, source, size);
  std::copy_n(memory.states(address_of(source)), size, memory.states(address_of(destination)));
}

}  // namespace

cudaError_t cudaMemGetInfo(std::size_t* available, std::size_t* total) {
  *available = DeviceMemory::instance().available();
  *total = DeviceMemory::kCapacity;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const bool is_on_device = DeviceMemory::instance().arena().contains(address_of(pointer));
  *attributes = {};
  attributes->type = is_on_device ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** pointer, std::size_t size) {
  *pointer = nullptr;
  if (size == 0) return cudaSuccess;
  if (must_fail()) return set_last_error(cudaErrorMemoryAllocation);
  *pointer = DeviceMemory::instance().allocate(size);
  return count_allocation(*pointer);
}

cudaError_t cudaFree(void* pointer) {
  if (pointer == nullptr) return cudaSuccess;
  Streams::instance().forget_uploads(DeviceMemory::instance().arena());
  DeviceMemory::instance().release(pointer);
  --counters().live_allocations;
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  if (must_fail() || properties->allocType != cudaMemAllocationTypePinned ||
      properties->location.type != cudaMemLocationTypeDevice || properties->location.id != 0) {
    return set_last_error(cudaErrorInvalidValue);
  }
  *pool = new CUmemPoolHandle_st;
  ++counters().live_handles;
  return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  if (pool->used > 0) fail("cudaMemPoolDestroy: the pool still has allocations");
  delete pool;
  --counters().live_handles;
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  if (pool == nullptr || attribute != cudaMemPoolAttrReleaseThreshold || must_fail())
    return set_last_error(cudaErrorInvalidValue);
  std::memcpy(&pool->release_threshold, value, sizeof(std::size_t));
  return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t kept) {
  if (pool == nullptr) return set_last_error(cudaErrorInvalidValue);
  pool->trim(kept);
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, std::size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  if (pool == nullptr) return set_last_error(cudaErrorInvalidValue);
  Streams::instance().submit("cudaMallocFromPoolAsync", stream);
  const cudaError_t status = cudaMalloc(pointer, size);
  if (*pointer == nullptr) return status;
  pooled_allocations()[address_of(*pointer)] = {pool, size};
  pool->used += size;
  if (pool->used <= pool->reserved) --counters().allocations;
  pool->reserved = std::max(pool->reserved, pool->used);
  return status;
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  const auto pooled = pooled_allocations().extract(address_of(pointer));
  if (pooled.empty()) fail("cudaFreeAsync: not a live allocation from a pool");
  Streams::instance().submit("cudaFreeAsync", stream);
  const auto [pool, size] = pooled.mapped();
  Streams::instance().forget_uploads({pooled.key(), size});
  pool->used -= size;
  pool->trim(pool->release_threshold);
  DeviceMemory::instance().release(pointer);
  --counters().live_allocations;
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** pointer, std::size_t size) {
  *pointer = nullptr;
  if (size == 0) return cudaSuccess;
  if (must_fail()) return set_last_error(cudaErrorMemoryAllocation);
  *pointer = std::malloc(size);
  if (*pointer != nullptr) {
    std::memset(*pointer, kPoisonByte, size);
    pinned_sizes()[address_of(*pointer)] = size;
  }
  return count_allocation(*pointer);
}

cudaError_t cudaFreeHost(void* pointer) {
  if (pointer == nullptr) return cudaSuccess;
  const auto pinned = pinned_sizes().extract(address_of(pointer));
  if (pinned.empty()) fail("cudaFreeHost: not a pinned allocation");
  if (Streams::instance().has_pending_copy({pinned.key(), pinned.mapped()})) {
    fail("cudaFreeHost: a copy that uses this memory has not been synchronised");
  }
  std::free(pointer);
  --counters().live_allocations;
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* destination, const void* source, std::size_t size,
                            cudaMemcpyKind kind, cudaStream_t stream) {
  if (size == 0) return cudaSuccess;
  if (must_fail()) return set_last_error(cudaErrorInvalidValue);
  Streams::instance().submit("cudaMemcpyAsync", stream);
  const DeviceAccess access;
  if (kind == cudaMemcpyHostToDevice) {
    upload(destination, source, size, stream);
  } else if (kind == cudaMemcpyDeviceToHost) {
    download(destination, source, size, stream);
  } else if (kind == cudaMemcpyDeviceToDevice) {
    copy_on_device(destination, source, size);
  } else {
    fail("cudaMemcpyAsync: this kind of copy is not emulated");
  }
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* destination, int value, std::size_t size, cudaStream_t stream) {
  if (size == 0) return cudaSuccess;
  if (must_fail()) return set_last_error(cudaErrorInvalidValue);
  Streams::instance().submit("cudaMemsetAsync", stream);
  DeviceMemory& memory = DeviceMemory::instance();
  memory.require_allocated("cudaMemsetAsync", destination, size);
  const DeviceAccess access;
  std::memset(destination, value, size);
  memory.mark_initialised(destination, size);
  return cudaSuccess;
}
