#include "access_checker.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "device_memory.hpp"
#include "failure.hpp"
#include "module_layout.hpp"

namespace glmsweep::emulator {
namespace {

// Calls visit(index of a word, bit mask of its bytes) for the bytes [offset, offset + size).
template <class Visit>
void for_each_word(std::size_t offset, std::size_t size, Visit visit) {
  while (size > 0) {
    const std::size_t first = offset % kWordSize;
    const std::size_t count = std::min(size, kWordSize - first);
    visit(offset / kWordSize, static_cast<std::uint8_t>(((1U << count) - 1) << first));
    offset += count;
    size -= count;
  }
}

// A read counts as initialised if its first byte is, since a copied struct may end in padding.
class AccessChecker {
 public:
  RaceDetector& begin(const KernelCall& call, AddressRange thread_stacks) {
    thread_stacks_ = thread_stacks;
    arguments_ = {address_of(call.arguments), call.arguments_size};
    module_ = layout_of_module_with(address_of(call.kernel));
    const std::size_t words = module_.variables.size / kWordSize + 1;
    if (shared_words_.size() < words) shared_words_.resize(words);
    races_.begin_launch();
    return races_;
  }

  void check(Address address, std::size_t size, AccessKind kind) {
    if (thread_stacks_.contains(address)) return;
    if (kind == AccessKind::kRead && is_constant(address)) return;
    if (memory_.arena().contains(address)) return check_device(address, size, kind);
    if (module_.variables.contains(address)) return check_shared(address, size, kind);
    fail("device code touched host memory");
  }

 private:
  struct SharedWord {
    WordHistory history{};
    std::uint64_t block_start = 0;  // of the block that this state belongs to
    std::uint8_t initialised_bytes = 0;
  };

  bool is_constant(Address address) const {
    return AddressRange{address_of(&position), sizeof position}.contains(address) ||
           arguments_.contains(address) || module_.constants.contains(address);
  }

  // Out of line, like check_shared, so that the far more common stack accesses return fast.
  [[gnu::noinline]] void check_device(Address address, std::size_t size, AccessKind kind) {
    ByteState* states = memory_.states(address);
    if (!memory_.arena().contains({address, size}) || states[0] == ByteState::kUnallocated ||
        states[size - 1] == ByteState::kUnallocated) {
      fail("device memory accessed out of bounds or after free");
    }
    if (kind == AccessKind::kWrite) {
      std::fill_n(states, size, ByteState::kInitialised);
    } else if (states[0] == ByteState::kUninitialised) {
      fail("read of uninitialised device memory");
    }
    for_each_word(address - memory_.arena().begin, size, [&](std::size_t word, std::uint8_t bytes) {
      check_race("device", device_histories_[word], kind, bytes);
    });
  }

  // A __shared__ variable is a static one of the kernel's module, which each block finds undefined.
  [[gnu::noinline]] void check_shared(Address address, std::size_t size, AccessKind kind) {
    const std::size_t offset = address - module_.variables.begin;
    if (!module_.variables.contains({address, size})) fail("shared memory accessed out of bounds");
    for_each_word(offset, size, [&](std::size_t index, std::uint8_t bytes) {
      SharedWord& word = shared_words_[index];
      if (word.block_start != races_.block_start()) word = {.block_start = races_.block_start()};
      if (kind == AccessKind::kWrite) word.initialised_bytes |= bytes;
      check_race("shared", word.history, kind, bytes);
    });
    if ((shared_words_[offset / kWordSize].initialised_bytes >> offset % kWordSize & 1) == 0) {
      fail("read of uninitialised shared memory, or of a static variable of the host");
    }
  }

  void check_race(const char* space, WordHistory& history, AccessKind kind, std::uint8_t bytes) {
    if (const Access* other = races_.record(history, kind, bytes)) {
      fail("race in {} memory with a {} by thread {} of {} block", space,
           other == &history.write ? "write" : "read", static_cast<unsigned>(other->thread),
           other->time < races_.block_start() ? "another" : "this");
    }
  }

  DeviceMemory& memory_ = DeviceMemory::instance();
  WordHistory* device_histories_ = reserve<WordHistory>(memory_.arena().size / kWordSize);
  std::vector<SharedWord> shared_words_;
  RaceDetector races_;
  AddressRange thread_stacks_;
  AddressRange arguments_;
  ModuleLayout module_;
};

AccessChecker* active_checker = nullptr;

}  // namespace

RaceDetector& begin_checking(const KernelCall& call, AddressRange thread_stacks) {
  static auto* checker = new AccessChecker;
  RaceDetector& races = checker->begin(call, thread_stacks);
  active_checker = checker;
  return races;
}

void end_checking() { active_checker = nullptr; }

bool kernel_is_running() { return active_checker != nullptr; }

void check_access(const void* pointer, std::size_t size, AccessKind kind) {
  if (active_checker != nullptr && size > 0) active_checker->check(address_of(pointer), size, kind);
}

}  // namespace glmsweep::emulator
