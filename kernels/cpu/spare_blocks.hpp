// Large blocks of memory that were released lately. A solver asks for the same sizes at each
// lambda, and the system would clear every page of a new block again.
#pragma once

#include <malloc.h>

#include <cstdlib>
#include <deque>
#include <memory>
#include <mutex>

#include "glmsweep/api.hpp"

namespace glmsweep::detail {

using HostBlock = std::unique_ptr<void, void (*)(void*)>;

inline Index bytes_of(const HostBlock& block) {
  return static_cast<Index>(malloc_usable_size(block.get()));
}

/// Any worker may call its members.
class SpareBlocks {
 public:
  /// Returns a block of about this size, or null. In that case as much is freed, so that the blocks
  /// in use and the spare ones together never exceed the most that has been in use.
  HostBlock take(Index bytes) {
    if (bytes < kMinBytes) return {nullptr, std::free};
    const std::lock_guard lock(mutex_);
    for (auto block = blocks_.begin(); block != blocks_.end(); ++block) {
      if (bytes_of(*block) < bytes || bytes_of(*block) > bytes + bytes / 16) continue;
      HostBlock found = std::move(*block);
      blocks_.erase(block);
      return found;
    }
    for (; bytes > 0 && !blocks_.empty(); blocks_.pop_front()) bytes -= bytes_of(blocks_.front());
    return {nullptr, std::free};
  }

  void give(HostBlock block) noexcept {
    if (bytes_of(block) < kMinBytes) return;
    const std::lock_guard lock(mutex_);
    try {
      blocks_.push_back(std::move(block));
    } catch (const std::bad_alloc&) {
      blocks_.clear();
    }
  }

  void clear() noexcept {
    const std::lock_guard lock(mutex_);
    blocks_.clear();
  }

 private:
  static constexpr Index kMinBytes = Index{1} << 20;

  std::mutex mutex_;
  /// The oldest comes first.
  std::deque<HostBlock> blocks_;
};

}  // namespace glmsweep::detail
