// Decides whether two accesses to a word of memory could happen in either order on a GPU.
//
// Threads run one at a time here, so a race never shows by itself. Instead a clock ticks at every
// launch, block and barrier, and each word remembers when and by whom it was last touched.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "grid.hpp"

namespace glmsweep::emulator {

enum class AccessKind { kRead, kWrite };

constexpr std::size_t kWordSize = 8;

struct Access {
  std::uint64_t time : 46;
  std::uint64_t thread : 10;
  std::uint64_t bytes : 8;  // a bit for each byte of the word
};

// Two reads are enough: if several threads read a word, one of the two is not by the writer.
struct WordHistory {
  Access write;
  Access read;
  Access concurrent_read;
};

class RaceDetector {
 public:
  void begin_launch() { launch_start_ = ++now_; }
  void begin_block() { block_start_ = block_barrier_ = ++now_; }
  void pass_block_barrier() { block_barrier_ = ++now_; }
  void pass_warp_barrier(unsigned warp) { warp_barriers_[warp] = ++now_; }
  // Blocks that run together number their threads in one sequence.
  void pass_meeting(std::span<const unsigned> first_threads, unsigned block_size) {
    ++now_;
    for (const unsigned one : first_threads) {
      for (const unsigned other : first_threads) {
        for (unsigned warp = one / kWarpSize; warp < (one + block_size) / kWarpSize; ++warp)
          std::fill_n(&meetings_[warp][other / kWarpSize], block_size / kWarpSize, now_);
      }
    }
  }
  void switch_to(unsigned thread) { thread_ = thread; }

  std::uint64_t block_start() const { return block_start_; }

  // Adds an access by the running thread to `history`, or returns the access it races with.
  const Access* record(WordHistory& history, AccessKind kind, std::uint8_t bytes) const {
    const Access access{now_, thread_, bytes};
    if (conflicts(history.write, bytes)) return &history.write;
    if (kind == AccessKind::kRead) {
      (is_ordered(history.read) ? history.read : history.concurrent_read) = access;
      return nullptr;
    }
    if (conflicts(history.read, bytes)) return &history.read;
    if (conflicts(history.concurrent_read, bytes)) return &history.concurrent_read;
    history.write = access;
    return nullptr;
  }

 private:
  bool conflicts(Access earlier, std::uint8_t bytes) const {
    return (earlier.bytes & bytes) != 0 && !is_ordered(earlier);
  }

  // Whether `earlier` is sure to come before what the running thread does now.
  bool is_ordered(Access earlier) const {
    if (earlier.time < launch_start_) return true;
    const unsigned warp = thread_ / kWarpSize;
    // Only a meeting orders the blocks of a launch.
    if (earlier.time < block_start_)
      return earlier.time < meetings_[warp][earlier.thread / kWarpSize];
    if (earlier.thread == thread_ || earlier.time < block_barrier_) return true;
    return earlier.thread / kWarpSize == warp && earlier.time < warp_barriers_[warp];
  }

  std::uint64_t now_ = 0;
  std::uint64_t launch_start_ = 0;
  std::uint64_t block_start_ = 0;
  std::uint64_t block_barrier_ = 0;
  using ForEachWarp = std::array<std::uint64_t, kMaxBlockSize / kWarpSize>;
  ForEachWarp warp_barriers_{};
  // When the blocks of two warps last met.
  std::array<ForEachWarp, kMaxBlockSize / kWarpSize> meetings_{};
  unsigned thread_ = 0;
};

}  // namespace glmsweep::emulator
