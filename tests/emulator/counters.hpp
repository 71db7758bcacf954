// What a program has asked of the emulated GPU so far. Tests compare two readings.
#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace glmsweep::emulator {

struct Counters {
  std::int64_t kernel_launches = 0;  // Thrust's included
  std::int64_t cooperative_launches = 0;
  std::int64_t library_calls = 0;     // cuBLAS and cuSOLVER computations; a batch is one call
  std::int64_t synchronisations = 0;  // of streams and of events
  std::int64_t stream_synchronisations = 0;
  std::int64_t allocations = 0;  // of device and of pinned memory
  std::int64_t live_allocations = 0;
  std::int64_t live_handles = 0;  // streams, events and the libraries'
  std::int64_t bytes_uploaded = 0;
  std::int64_t bytes_downloaded = 0;
  std::int64_t open_ranges = 0;  // of NVTX
  std::set<std::string> range_names = {};
};

Counters& counters();

}  // namespace glmsweep::emulator
