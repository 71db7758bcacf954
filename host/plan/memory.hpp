// Refusing work that cannot fit, before any of it is allocated.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "glmsweep/errors.hpp"
#include "kernels/backend.hpp"

namespace glmsweep::detail {

/// Counts are doubles here, so that absurd ones do not overflow.
inline void require_memory(Index available_bytes, double doubles, std::string_view what) {
  constexpr double kGibibyte = 1 << 30;
  const double bytes = doubles * sizeof(double);
  if (bytes <= static_cast<double>(available_bytes)) return;
  throw DeviceError(
      fmt::format("{} would need {:.1f} GiB of memory, but there are {:.1f} GiB; use a smaller "
                  "grid or fewer folds, or keep less",
                  what, bytes / kGibibyte, static_cast<double>(available_bytes) / kGibibyte));
}

/// How many of `count` items, of `doubles` each, to take at once. At least one.
inline Index batch_size(Index budget_bytes, Index doubles, Index count) {
  const Index fitting = budget_bytes / (std::max<Index>(doubles, 1) * Index{sizeof(double)});
  return std::max<Index>(std::min(fitting, count), 1);
}

}  // namespace glmsweep::detail
