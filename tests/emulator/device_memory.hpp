// The emulated GPU's memory: one arena that faults when the host touches it, with a record of which
// bytes are allocated and which hold a value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string_view>

#include "address_range.hpp"

namespace glmsweep::emulator {

enum class ByteState : std::uint8_t { kUnallocated = 0, kUninitialised, kInitialised };

// Fills memory whose contents are undefined. It reads as NaN or -1, so it shows in results.
constexpr int kPoisonByte = 0xFF;

class DeviceMemory {
 public:
  static constexpr std::size_t kCapacity = std::size_t{4} << 30;

  static DeviceMemory& instance();

  void* allocate(std::size_t size);  // null if there is no room
  void release(void* pointer);
  std::size_t available() const { return kCapacity - allocated_; }

  AddressRange arena() const { return {address_of(bytes_), kArenaSize}; }
  // The states of the bytes from `address` on, which must be in the arena.
  ByteState* states(Address address) const { return states_ + (address - address_of(bytes_)); }

  // Each of these fails with a message that starts with `name`.
  void require_allocated(std::string_view name, const void* pointer, std::size_t size) const;
  void require_initialised(std::string_view name, const void* pointer, std::size_t size) const;
  void require_host_pointer(std::string_view name, const void* pointer) const;

  void mark_initialised(const void* pointer, std::size_t size);
  void discard(void* pointer, std::size_t size);  // needs a DeviceAccess

 private:
  friend class DeviceAccess;

  // Beyond the capacity there is room for red zones, the quarantine and gaps.
  static constexpr std::size_t kArenaSize = 2 * kCapacity;

  // An allocation between two red zones, in which an overrun lands.
  struct Block {
    AddressRange payload;
    std::size_t footprint;
    bool freed;
  };

  DeviceMemory();
  std::size_t first_gap(std::size_t footprint) const;
  void shrink_quarantine();

  std::byte* bytes_;
  ByteState* states_;
  std::map<std::size_t, Block> blocks_;  // by offset in the arena
  // Offsets of freed blocks, oldest first. They are not reused at once, so stale pointers show.
  std::deque<std::size_t> quarantine_;
  std::size_t quarantined_ = 0;
  std::size_t allocated_ = 0;
  int open_accesses_ = 0;
};

// Device memory can be touched while one of these lives: the emulator is acting as the device.
class DeviceAccess {
 public:
  DeviceAccess();
  ~DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
};

}  // namespace glmsweep::emulator
