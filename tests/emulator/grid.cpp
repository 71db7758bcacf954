#include "grid.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "access_checker.hpp"
#include "address_range.hpp"
#include "counters.hpp"
#include "device_memory.hpp"
#include "failure.hpp"
#include "fiber.hpp"
#include "last_error.hpp"
#include "streams.hpp"

namespace glmsweep::emulator {

Position position;

namespace {

constexpr std::size_t kStackSize = std::size_t{256} << 10;
constexpr std::size_t kStackGuardSize = std::size_t{64} << 10;
constexpr std::size_t kCacheLineSize = 64;

enum class Stop { kBlockBarrier, kWarpBarrier, kShuffle, kFinished };

struct Thread {
  Fiber fiber;
  Stop stop = Stop::kFinished;
  int barrier_line = 0;
  // Shuffles alternate between two slots: a lane offers its next value before later lanes have
  // collected its last.
  std::array<std::uint64_t, 2> offers{};
  unsigned shuffles = 0;
};

class Scheduler {
 public:
  static Scheduler& instance() {
    static auto* scheduler = new Scheduler;
    return *scheduler;
  }

  void run(const KernelCall& call) {
    const std::span block(threads_.data(), position.block_size.x);
    while (started_ < block.size()) start_thread(started_++);
    call_ = call;
    const DeviceAccess access;
    races_ = &begin_checking(call, {address_of(stacks_), kMaxBlockSize * kStackSize});
    for (position.block.x = 0; position.block.x < position.grid_size.x; ++position.block.x) {
      run_block(block);
    }
    end_checking();
  }

  Thread& running_thread() { return threads_[position.thread.x]; }

  Thread& lane_of_running_warp(unsigned lane) {
    return threads_[position.thread.x / kWarpSize * kWarpSize + lane];
  }

  void stop_at(Stop stop) {
    running_thread().stop = stop;
    running_thread().fiber.pause();
  }

 private:
  // A fiber is started once, and then serves the same thread index in every block of every launch.
  static void serve_kernels() {
    for (Scheduler& scheduler = instance();;) {
      scheduler.stop_at(Stop::kFinished);
      scheduler.call_.invoke(scheduler.call_.arguments);
    }
  }

  void start_thread(unsigned index) {
    std::byte* stack = stacks_ + index * kStackSize;
    mprotect(stack, kStackGuardSize, PROT_NONE);
    // Stacks whose tops were equally aligned would evict each other from the cache.
    const std::size_t stagger = index * kCacheLineSize * 5 % kStackGuardSize;
    position.thread.x = index;
    threads_[index].fiber.start(serve_kernels, {stack, kStackSize - stagger});
  }

  void run_block(std::span<Thread> block) {
    races_->begin_block();
    for (Thread& thread : block) thread.shuffles = 0;
    while (true) {
      for (unsigned first = 0; first < block.size(); first += kWarpSize) {
        run_warp(first,
                 block.subspan(first, std::min<std::size_t>(kWarpSize, block.size() - first)));
      }
      require_same_barrier(block);
      if (block.front().stop == Stop::kFinished) return;
      races_->pass_block_barrier();
    }
  }

  // Runs the warp's lanes until each has finished or waits for the whole block.
  void run_warp(unsigned first_thread, std::span<Thread> warp) {
    while (true) {
      for (unsigned lane = 0; lane < warp.size(); ++lane) {
        position.thread.x = first_thread + lane;
        races_->switch_to(position.thread.x);
        warp[lane].fiber.resume();
      }
      const auto count = [&](Stop stop) {
        return std::count_if(warp.begin(), warp.end(),
                             [&](const Thread& lane) { return lane.stop == stop; });
      };
      const auto waiting = std::max(count(Stop::kWarpBarrier), count(Stop::kShuffle));
      if (waiting == 0) return;
      if (waiting != kWarpSize) fail("a full-mask warp operation was reached by {} lanes", waiting);
      // A shuffle does not order memory accesses.
      if (warp.front().stop == Stop::kWarpBarrier)
        races_->pass_warp_barrier(first_thread / kWarpSize);
    }
  }

  static void require_same_barrier(std::span<const Thread> block) {
    const Thread& first = block.front();
    for (unsigned index = 1; index < block.size(); ++index) {
      const Thread& thread = block[index];
      if (thread.stop == first.stop &&
          (thread.stop == Stop::kFinished || thread.barrier_line == first.barrier_line)) {
        continue;
      }
      position.thread.x = index;
      fail("divergent __syncthreads: thread 0 {}, but thread {} {}", describe(first), index,
           describe(thread));
    }
  }

  static std::string describe(const Thread& thread) {
    if (thread.stop == Stop::kFinished) return "has returned";
    return fmt::format("waits at line {}", thread.barrier_line);
  }

  std::array<Thread, kMaxBlockSize> threads_{};
  unsigned started_ = 0;
  std::byte* stacks_ = reserve<std::byte>(kMaxBlockSize * kStackSize);
  KernelCall call_{};
  RaceDetector* races_ = nullptr;
};

void require_full_mask(unsigned mask) {
  if (mask != ~0U) fail("partial warp masks are not emulated");
}

}  // namespace

cudaError_t run_grid(const cudaLaunchConfig_t& config, const KernelCall& call) {
  const dim3 grid = config.gridDim;
  const dim3 block = config.blockDim;
  if (grid.y != 1 || grid.z != 1 || block.y != 1 || block.z != 1) {
    fail("only one-dimensional launches are emulated");
  }
  if (config.dynamicSmemBytes != 0) fail("dynamic shared memory is not emulated");
  if (grid.x == 0 || grid.x > unsigned{std::numeric_limits<int>::max()} || block.x == 0 ||
      block.x > kMaxBlockSize) {
    return set_last_error(cudaErrorInvalidConfiguration);
  }
  Streams::instance().submit("kernel launch", config.stream);
  ++counters().kernel_launches;
  position.grid_size = grid;
  position.block_size = block;
  Scheduler::instance().run(call);
  return cudaSuccess;
}

void sync_block(int line) {
  Scheduler& scheduler = Scheduler::instance();
  scheduler.running_thread().barrier_line = line;
  scheduler.stop_at(Stop::kBlockBarrier);
}

void sync_warp(unsigned mask) {
  require_full_mask(mask);
  Scheduler::instance().stop_at(Stop::kWarpBarrier);
}

std::uint64_t shuffle(unsigned mask, std::uint64_t value, unsigned source_lane) {
  require_full_mask(mask);
  Scheduler& scheduler = Scheduler::instance();
  Thread& thread = scheduler.running_thread();
  const unsigned slot = thread.shuffles++ % 2;
  thread.offers[slot] = value;
  scheduler.stop_at(Stop::kShuffle);
  return scheduler.lane_of_running_warp(source_lane).offers[slot];
}

}  // namespace glmsweep::emulator
