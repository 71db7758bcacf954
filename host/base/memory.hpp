// Refusing work that cannot fit, and cutting the rest into batches that do.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "host/base/memory_meter.hpp"

namespace glmsweep::detail {

/// Counts are doubles here, so that absurd ones do not overflow.
inline void require_memory(Index free_bytes, double doubles, std::string_view what) {
  const double bytes = doubles * sizeof(double);
  if (bytes <= static_cast<double>(free_bytes)) return;
  throw DeviceError(fmt::format("{} would need {} of memory, but {} is free", what,
                                describe_bytes(bytes),
                                describe_bytes(static_cast<double>(free_bytes))));
}

/// How many of `count` items, of `doubles` each, to take at once. At least one.
inline Index batch_size(Index budget_bytes, Index doubles, Index count) {
  const Index fitting = budget_bytes / (std::max<Index>(doubles, 1) * Index{sizeof(double)});
  return std::max<Index>(std::min(fitting, count), 1);
}

}  // namespace glmsweep::detail
