#include "device_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <iterator>

#include "failure.hpp"

namespace glmsweep::emulator {
namespace {

constexpr std::size_t kAlignment = 256;  // what cudaMalloc promises
constexpr std::size_t kSmallestRedZone = std::size_t{4} << 10;
constexpr std::size_t kLargestRedZone = std::size_t{1} << 20;
constexpr std::size_t kQuarantineBlocks = 256;
constexpr std::size_t kQuarantineBytes = std::size_t{128} << 20;

struct sigaction previous_fault_action;

void on_fault(int signal, siginfo_t* fault, void* /*context*/) {
  if (DeviceMemory::instance().arena().contains(address_of(fault->si_addr))) {
    fail("the host touched device memory");
  }
  // An ordinary crash: the instruction faults again on return, for the previous handler.
  sigaction(signal, &previous_fault_action, nullptr);
}

void report_host_accesses() {
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = on_fault;
  sigaction(SIGSEGV, &action, &previous_fault_action);
}

void protect(void* pages, std::size_t size, int protection) {
  if (mprotect(pages, size, protection) != 0) fail("cannot change the protection of device memory");
}

}  // namespace

DeviceMemory& DeviceMemory::instance() {
  static auto* memory = new DeviceMemory;  // never destroyed: static objects may free memory late
  return *memory;
}

DeviceMemory::DeviceMemory()
    : bytes_(reserve<std::byte>(kArenaSize)), states_(reserve<ByteState>(kArenaSize)) {
  // Every launch and library call changes the protection twice, at a cost per resident page.
  madvise(bytes_, kArenaSize, MADV_HUGEPAGE);
  protect(bytes_, kArenaSize, PROT_NONE);
  report_host_accesses();
}

void* DeviceMemory::allocate(std::size_t size) {
  if (size > available()) return nullptr;
  const std::size_t padded = round_up(size, kAlignment);
  const std::size_t red_zone = std::clamp(padded, kSmallestRedZone, kLargestRedZone);
  const std::size_t footprint = padded + 2 * red_zone;
  const std::size_t offset = first_gap(footprint);
  if (offset + footprint > kArenaSize) return nullptr;

  std::byte* payload = bytes_ + offset + red_zone;
  blocks_[offset] = {{address_of(payload), size}, footprint, false};
  allocated_ += size;
  const DeviceAccess access;
  discard(payload, size);
  return payload;
}

std::size_t DeviceMemory::first_gap(std::size_t footprint) const {
  std::size_t gap = 0;
  for (const auto& [offset, block] : blocks_) {
    if (offset - gap >= footprint) break;
    gap = offset + block.footprint;
  }
  return gap;
}

void DeviceMemory::release(void* pointer) {
  require_allocated("cudaFree", pointer, 1);
  auto& [offset, block] = *std::prev(blocks_.upper_bound(address_of(pointer) - arena().begin));
  if (block.payload.begin != address_of(pointer)) fail("cudaFree: not the start of an allocation");
  std::fill_n(states(block.payload.begin), block.payload.size, ByteState::kUnallocated);
  block.freed = true;
  allocated_ -= block.payload.size;
  quarantine_.push_back(offset);
  quarantined_ += block.footprint;
  shrink_quarantine();
}

void DeviceMemory::shrink_quarantine() {
  while (quarantine_.size() > kQuarantineBlocks || quarantined_ > kQuarantineBytes) {
    quarantined_ -= blocks_.extract(quarantine_.front()).mapped().footprint;
    quarantine_.pop_front();
  }
}

void DeviceMemory::require_allocated(std::string_view name, const void* pointer,
                                     std::size_t size) const {
  if (size == 0) return;
  const Address address = address_of(pointer);
  if (!arena().contains(address)) fail("{}: not a device pointer", name);
  const auto next = blocks_.upper_bound(address - arena().begin);
  if (next == blocks_.begin() || std::prev(next)->second.freed) fail("{}: used after free", name);
  if (!std::prev(next)->second.payload.contains({address, size})) {
    fail("{}: extends beyond its allocation", name);
  }
}

void DeviceMemory::require_initialised(std::string_view name, const void* pointer,
                                       std::size_t size) const {
  const int uninitialised = static_cast<int>(ByteState::kUninitialised);
  if (size > 0 && std::memchr(states(address_of(pointer)), uninitialised, size) != nullptr) {
    fail("{}: uninitialised input", name);
  }
}

void DeviceMemory::require_host_pointer(std::string_view name, const void* pointer) const {
  if (pointer == nullptr || arena().contains(address_of(pointer))) {
    fail("{}: not a host pointer", name);
  }
}

void DeviceMemory::mark_initialised(const void* pointer, std::size_t size) {
  if (size > 0) std::fill_n(states(address_of(pointer)), size, ByteState::kInitialised);
}

void DeviceMemory::discard(void* pointer, std::size_t size) {
  if (size == 0) return;
  std::memset(pointer, kPoisonByte, size);
  std::fill_n(states(address_of(pointer)), size, ByteState::kUninitialised);
}

DeviceAccess::DeviceAccess() {
  DeviceMemory& memory = DeviceMemory::instance();
  if (memory.open_accesses_++ == 0) {
    protect(memory.bytes_, DeviceMemory::kArenaSize, PROT_READ | PROT_WRITE);
  }
}

DeviceAccess::~DeviceAccess() {
  DeviceMemory& memory = DeviceMemory::instance();
  if (--memory.open_accesses_ == 0) protect(memory.bytes_, DeviceMemory::kArenaSize, PROT_NONE);
}

}  // namespace glmsweep::emulator
