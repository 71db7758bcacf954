#include "grid.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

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

enum class Stop { kReady, kBlockBarrier, kWarpBarrier, kShuffle, kFinished };

struct Thread {
  Fiber fiber;
  Stop stop = Stop::kFinished;
  int barrier_line = 0;
  // What it has given to shuffles since its warp last met.
  std::vector<std::uint64_t> offers;

  bool may_run() const { return stop == Stop::kReady || stop == Stop::kShuffle; }
};

// A block at a barrier between blocks.
struct Arrival {
  const void* barrier;
  std::ptrdiff_t blocks;

  bool operator==(const Arrival&) const = default;
};

class Scheduler {
 public:
  static Scheduler& instance() {
    static auto* scheduler = new Scheduler;
    return *scheduler;
  }

  void run(const KernelCall& call, bool is_cooperative) {
    const unsigned at_once = is_cooperative ? position.grid_size.x : 1;
    first_of_block_ = 0;
    while (started_ < at_once * position.block_size.x) start_thread(started_++);
    call_ = call;
    is_cooperative_ = is_cooperative;
    const DeviceAccess access;
    races_ = &begin_checking(call, {address_of(stacks_), kMaxBlockSize * kStackSize});
    if (is_cooperative) {
      run_in_turns();
    } else {
      for (position.block.x = 0; position.block.x < position.grid_size.x; ++position.block.x)
        run_block();
    }
    end_checking();
  }

  Thread& running_thread() { return threads_[first_of_block_ + position.thread.x]; }

  Thread& lane_of_running_warp(unsigned lane) {
    return threads_[first_of_block_ + position.thread.x / kWarpSize * kWarpSize + lane];
  }

  void stop_at(Stop stop) {
    Thread& thread = running_thread();
    thread.stop = stop;
    thread.fiber.switch_to(next_below(first_of_block_ + position.thread.x));
  }

  void arrive(Arrival arrival) {
    if (!is_cooperative_) fail("blocks wait for each other in a launch that is not cooperative");
    if (arrival_) fail("two threads of a block came to a barrier between blocks");
    arrival_ = arrival;
  }

 private:
  // A fiber is started once, and then serves the same thread index in every block of every launch.
  static void serve_kernels() {
    for (Scheduler& scheduler = instance();;) {
      scheduler.stop_at(Stop::kFinished);
      scheduler.call_.invoke(scheduler.call_.arguments);
    }
  }

  // In a round, each lane of a warp hands over to the next, and the last to the scheduler. They go
  // downwards so that __shfl_down_sync, by far the commonest stop, finds its value ready.
  Fiber& next_below(unsigned index) {
    while (index-- > first_of_round_) {
      if (!threads_[index].may_run()) continue;
      position.thread.x = index - first_of_block_;
      races_->switch_to(index);
      return threads_[index].fiber;
    }
    return own_;
  }

  void start_thread(unsigned index) {
    std::byte* stack = stacks_ + index * kStackSize;
    mprotect(stack, kStackGuardSize, PROT_NONE);
    // Stacks whose tops were equally aligned would evict each other from the cache.
    const std::size_t stagger = index * kCacheLineSize * 5 % kStackGuardSize;
    position.thread.x = index;
    first_of_round_ = index;
    own_.switch_to_new(serve_kernels, {stack, kStackSize - stagger});
  }

  void run_in_turns() {
    const unsigned blocks = position.grid_size.x;
    const unsigned size = position.block_size.x;
    std::vector<std::optional<Arrival>> waits(blocks);
    std::vector<bool> has_finished(blocks);
    while (std::ranges::count(has_finished, false) > 0) {
      unsigned block = 0;
      while (block < blocks && (has_finished[block] || waits[block])) ++block;
      if (block == blocks) fail("blocks wait at a barrier that others never reach");
      position.block.x = block;
      first_of_block_ = block * size;
      has_finished[block] = run_block();
      const std::optional<Arrival> arrival = waits[block] = std::exchange(arrival_, {});
      if (!arrival || std::ranges::count(waits, arrival) < arrival->blocks) continue;
      std::vector<unsigned> first_threads;
      for (unsigned other = 0; other < blocks; ++other) {
        if (waits[other] != arrival) continue;
        waits[other].reset();
        first_threads.push_back(other * size);
      }
      races_->pass_meeting(first_threads, size);
    }
  }

  // Returns whether the block has finished. If not, it waits for other blocks.
  bool run_block() {
    const std::span block(&threads_[first_of_block_], position.block_size.x);
    races_->begin_block();
    while (true) {
      for (unsigned first = 0; first < block.size(); first += kWarpSize) {
        run_warp(first_of_block_ + first,
                 block.subspan(first, std::min<std::size_t>(kWarpSize, block.size() - first)));
      }
      require_same_barrier(block);
      if (block.front().stop == Stop::kFinished) return true;
      if (arrival_) return false;
      races_->pass_block_barrier();
    }
  }

  // Runs the warp's lanes until each has finished or waits for the whole block.
  void run_warp(unsigned first_thread, std::span<Thread> warp) {
    const auto stopped_at = [&](Stop stop) {
      return std::ranges::count(warp, stop, &Thread::stop);
    };
    first_of_round_ = first_thread;
    while (true) {
      for (Thread& lane : warp) {
        lane.stop = Stop::kReady;
        lane.offers.clear();
      }
      do {
        own_.switch_to(next_below(first_thread + static_cast<unsigned>(warp.size())));
        require_same_shuffles(warp);
      } while (stopped_at(Stop::kShuffle) > 0);
      if (stopped_at(Stop::kWarpBarrier) == 0) return;
      require_whole_warp(stopped_at(Stop::kWarpBarrier));
      // Only this orders memory accesses: a shuffle does not.
      races_->pass_warp_barrier(first_thread / kWarpSize);
    }
  }

  // No lane may have got past a shuffle that another has joined.
  static void require_same_shuffles(std::span<const Thread> warp) {
    std::size_t most = 0;
    for (const Thread& lane : warp) most = std::max(most, lane.offers.size());
    if (most == 0) return;
    require_whole_warp(std::ranges::count_if(
        warp, [&](const Thread& lane) { return lane.may_run() || lane.offers.size() == most; }));
  }

  static void require_whole_warp(std::ptrdiff_t lanes) {
    if (lanes != kWarpSize) fail("a full-mask warp operation was reached by {} lanes", lanes);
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
  Fiber own_;
  // These two are places in threads_.
  unsigned first_of_block_ = 0;
  unsigned first_of_round_ = 0;
  bool is_cooperative_ = false;
  std::optional<Arrival> arrival_;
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
  const bool is_cooperative = std::ranges::any_of(
      std::span(config.attrs, config.numAttrs), [](const cudaLaunchAttribute& attribute) {
        return attribute.id == cudaLaunchAttributeCooperative && attribute.val.cooperative != 0;
      });
  // A multiprocessor has registers for this many threads of a kernel that takes the most.
  constexpr unsigned kSurelyResident = 256;
  if (is_cooperative && grid.x > kMultiprocessors * (kSurelyResident / block.x)) {
    return set_last_error(cudaErrorCooperativeLaunchTooLarge);
  }
  if (is_cooperative && block.x % kWarpSize != 0) fail("cooperative blocks must be whole warps");
  Streams::instance().submit("kernel launch", config.stream);
  ++counters().kernel_launches;
  counters().cooperative_launches += is_cooperative ? 1 : 0;
  position.grid_size = grid;
  position.block_size = block;
  Scheduler::instance().run(call, is_cooperative);
  return cudaSuccess;
}

void sync_block(int line) {
  Scheduler& scheduler = Scheduler::instance();
  scheduler.running_thread().barrier_line = line;
  scheduler.stop_at(Stop::kBlockBarrier);
}

void meet_blocks(const void* barrier, std::ptrdiff_t blocks) {
  Scheduler::instance().arrive({barrier, blocks});
}

void sync_warp(unsigned mask) {
  require_full_mask(mask);
  Scheduler::instance().stop_at(Stop::kWarpBarrier);
}

std::uint64_t shuffle(unsigned mask, std::uint64_t value, unsigned source_lane) {
  require_full_mask(mask);
  Scheduler& scheduler = Scheduler::instance();
  std::vector<std::uint64_t>& own = scheduler.running_thread().offers;
  const std::vector<std::uint64_t>& source = scheduler.lane_of_running_warp(source_lane).offers;
  own.push_back(value);
  while (source.size() < own.size()) scheduler.stop_at(Stop::kShuffle);
  return source[own.size() - 1];
}

}  // namespace glmsweep::emulator
