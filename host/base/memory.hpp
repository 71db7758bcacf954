// Counts the memory that a back end holds, and keeps it within a sweep's budget.
#pragma once

#include <array>
#include <cstdio>
#include <limits>
#include <mutex>
#include <string>

#include "glmsweep/errors.hpp"

namespace glmsweep::detail {

/// Such as "1.5 GiB". It is rounded up, so that it can be given back as a budget.
inline std::string describe_bytes(double bytes) {
  constexpr double kMebibyte = 1 << 20;
  const bool is_large = bytes >= 1024 * kMebibyte;
  std::array<char, 400> text{};
  std::snprintf(text.data(), text.size(), "%.1f %s",
                bytes / (is_large ? 1024 * kMebibyte : kMebibyte) + 0.04999,
                is_large ? "GiB" : "MiB");
  return text.data();
}

/// Counts are doubles here, so that absurd ones do not overflow.
inline void require_memory(Index free_bytes, double doubles, const std::string& what) {
  const auto free = static_cast<double>(free_bytes);
  if (doubles * sizeof(double) <= free) return;
  throw DeviceError(what + " would need " + describe_bytes(doubles * sizeof(double)) +
                    " of memory, but " + describe_bytes(free) + " is free");
}

class MemoryMeter {
 public:
  /// Starts the peak afresh too.
  void set_limit(Index bytes) {
    limit_ = bytes;
    peak_ = held_;
  }
  Index held() const { return held_; }
  Index peak() const { return peak_; }
  Index left() const { return limit_ - held_; }

  /// Throws DeviceError instead of passing the limit. Any worker may call these two.
  void add(Index bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes > left()) {
      throw DeviceError("the sweep needs at least " +
                        describe_bytes(static_cast<double>(bytes - left())) +
                        " more memory than its budget; raise that, or use fewer threads");
    }
    held_ += bytes;
    if (held_ > peak_) peak_ = held_;
  }
  void remove(Index bytes) noexcept {
    const std::lock_guard lock(mutex_);
    held_ -= bytes;
  }

 private:
  std::mutex mutex_;
  Index limit_ = std::numeric_limits<Index>::max();
  Index held_ = 0;
  Index peak_ = 0;
};

}  // namespace glmsweep::detail
