// Stand-ins for the CUDA runtime's device, error, stream and event functions.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <string_view>
#include <utility>

#include "counters.hpp"
#include "device_memory.hpp"
#include "grid.hpp"
#include "last_error.hpp"
#include "planned_failure.hpp"
#include "streams.hpp"

using namespace glmsweep::emulator;

// What a cudaEvent_t points to: the last operation that the event covers.
struct CUevent_st {  // NOLINT(readability-identifier-naming)
  cudaStream_t stream = nullptr;
  Ticket ticket = 0;
};

struct CUctx_st {};  // NOLINT(readability-identifier-naming)

namespace {

CUctx_st primary_context;
thread_local CUcontext current_context = nullptr;

CUresult get_context(CUcontext* context) {
  *context = current_context;
  return CUDA_SUCCESS;
}

CUresult set_context(CUcontext context) {
  current_context = context;
  return CUDA_SUCCESS;
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device != 0) return set_last_error(cudaErrorInvalidDevice);
  current_context = &primary_context;
  return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function,
                                             unsigned /*version*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*status*/) {
  const std::string_view name = symbol;
  *function = name == "cuCtxGetCurrent"   ? reinterpret_cast<void*>(get_context)
              : name == "cuCtxSetCurrent" ? reinterpret_cast<void*>(set_context)
                                          : nullptr;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (device != 0) return set_last_error(cudaErrorInvalidDevice);
  *properties = {};
  std::string_view("Emulated GPU").copy(properties->name, sizeof properties->name);
  properties->major = 9;
  properties->totalGlobalMem = DeviceMemory::kCapacity;
  properties->sharedMemPerBlock = std::size_t{48} << 10;
  properties->warpSize = kWarpSize;
  properties->maxThreadsPerBlock = kMaxBlockSize;
  properties->maxThreadsPerMultiProcessor = 2 * kMaxBlockSize;
  properties->multiProcessorCount = kMultiprocessors;
  properties->cooperativeLaunch = 1;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  if (device != 0) return set_last_error(cudaErrorInvalidDevice);
  if (attribute == cudaDevAttrClockRate) {
    *value = 2'000'000;
  } else if (attribute == cudaDevAttrSingleToDoublePrecisionPerfRatio) {
    *value = 2;
  } else if (attribute == cudaDevAttrMemoryPoolsSupported) {
    *value = 1;
  } else {
    return set_last_error(cudaErrorInvalidValue);
  }
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess:
      return "no error";
    case cudaErrorInvalidValue:
      return "invalid argument";
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorInvalidConfiguration:
      return "invalid configuration argument";
    case cudaErrorInvalidDevice:
      return "invalid device ordinal";
    case cudaErrorInvalidResourceHandle:
      return "invalid resource handle";
    default:
      return "unrecognized error code";
  }
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  if (flags != cudaStreamDefault && flags != cudaStreamNonBlocking) {
    return set_last_error(cudaErrorInvalidValue);
  }
  if (must_fail()) return set_last_error(cudaErrorMemoryAllocation);
  ++counters().live_handles;
  *stream = Streams::instance().create(flags == cudaStreamNonBlocking);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  Streams::instance().destroy(stream);
  --counters().live_handles;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  Streams& streams = Streams::instance();
  streams.require_live("cudaStreamSynchronize", stream);
  streams.complete(stream, streams.last_ticket());
  ++counters().synchronisations;
  ++counters().stream_synchronisations;
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  if (must_fail()) return set_last_error(cudaErrorMemoryAllocation);
  ++counters().live_handles;
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  if (event == nullptr) return set_last_error(cudaErrorInvalidResourceHandle);
  --counters().live_handles;
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (event == nullptr) return set_last_error(cudaErrorInvalidResourceHandle);
  Streams::instance().require_live("cudaEventRecord", stream);
  *event = {stream, Streams::instance().last_ticket()};
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  if (event == nullptr) return set_last_error(cudaErrorInvalidResourceHandle);
  Streams::instance().wait(stream, event->stream, event->ticket);
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  if (event == nullptr) return set_last_error(cudaErrorInvalidResourceHandle);
  Streams::instance().complete(event->stream, event->ticket);
  ++counters().synchronisations;
  return cudaSuccess;
}
