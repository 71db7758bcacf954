// Ranges of addresses, and reserving them from the operating system.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

#include "failure.hpp"

namespace glmsweep::emulator {

using Address = std::uintptr_t;

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

struct AddressRange {
  Address begin = 0;
  std::size_t size = 0;

  Address end() const { return begin + size; }
  bool contains(Address address) const { return address - begin < size; }
  bool contains(AddressRange other) const {
    return contains(other.begin) && other.size <= end() - other.begin;
  }
  bool overlaps(AddressRange other) const { return begin < other.end() && other.begin < end(); }
};

// An array of zeros that lasts as long as the process. Only its touched pages take up memory.
template <class T>
T* reserve(std::size_t count) {
  void* pages = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) fail("cannot reserve {} bytes of address space", count * sizeof(T));
  return static_cast<T*>(pages);
}

}  // namespace glmsweep::emulator
