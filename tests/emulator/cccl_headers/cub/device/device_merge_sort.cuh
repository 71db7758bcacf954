// A stand-in for CUB's merge sort. Its workspace has room for a copy of the keys, as CUB's does.
#pragma once

#include <algorithm>

#include "emulator/planned_failure.hpp"
#include "emulator/stand_ins/library_call.hpp"

namespace cub {

struct DeviceMergeSort {
  template <class Key, class Offset, class Less>
  // NOLINTNEXTLINE(readability-identifier-naming)
  static cudaError_t SortKeys(void* workspace, std::size_t& bytes, Key* keys, Offset count,
                              Less less, cudaStream_t stream) {
    namespace emulator = glmsweep::emulator;
    const std::size_t needed = 1 + count * sizeof(Key);
    if (workspace == nullptr) {
      bytes = needed;
      return cudaSuccess;
    }
    if (bytes < needed || emulator::must_fail()) return cudaErrorInvalidValue;
    const emulator::LibraryCall call("cub::DeviceMergeSort::SortKeys", stream);
    call.reads({"keys", keys, count, 1, count});
    call.uses_workspace(workspace, bytes);
    std::sort(keys, keys + count, less);
    return cudaSuccess;
  }
};

}  // namespace cub
