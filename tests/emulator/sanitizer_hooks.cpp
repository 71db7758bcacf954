// The functions that the compiler calls from instrumented code. -fsanitize=thread is used only for
// its call before each load and store: these stand in for the sanitizers' own libraries.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "access_checker.hpp"
#include "failure.hpp"

namespace {

using glmsweep::emulator::AccessKind;
using glmsweep::emulator::check_access;

// The start of what -fsanitize=bounds passes to its handler.
struct SourceLocation {
  const char* file;
  std::uint32_t line;
};

void check_copy(void* destination, const void* source, std::size_t size) {
  check_access(source, size, AccessKind::kRead);
  check_access(destination, size, AccessKind::kWrite);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void __tsan_read1(void* pointer) { check_access(pointer, 1, AccessKind::kRead); }
void __tsan_read2(void* pointer) { check_access(pointer, 2, AccessKind::kRead); }
void __tsan_read4(void* pointer) { check_access(pointer, 4, AccessKind::kRead); }
void __tsan_read8(void* pointer) { check_access(pointer, 8, AccessKind::kRead); }
void __tsan_read16(void* pointer) { check_access(pointer, 16, AccessKind::kRead); }
void __tsan_read_range(void* pointer, std::size_t size) {
  check_access(pointer, size, AccessKind::kRead);
}

void __tsan_write1(void* pointer) { check_access(pointer, 1, AccessKind::kWrite); }
void __tsan_write2(void* pointer) { check_access(pointer, 2, AccessKind::kWrite); }
void __tsan_write4(void* pointer) { check_access(pointer, 4, AccessKind::kWrite); }
void __tsan_write8(void* pointer) { check_access(pointer, 8, AccessKind::kWrite); }
void __tsan_write16(void* pointer) { check_access(pointer, 16, AccessKind::kWrite); }
void __tsan_write_range(void* pointer, std::size_t size) {
  check_access(pointer, size, AccessKind::kWrite);
}

// Events that the checker has no use for.
void __tsan_init() {}
void __tsan_vptr_update(void* /*object*/, void* /*table*/) {}

// The atomics that static locals and reference counts bring into the host code of a .cu file.
std::uint8_t __tsan_atomic8_load(const std::uint8_t* value, int /*order*/) {
  return __atomic_load_n(value, __ATOMIC_SEQ_CST);
}
std::uint32_t __tsan_atomic32_load(const std::uint32_t* value, int /*order*/) {
  return __atomic_load_n(value, __ATOMIC_SEQ_CST);
}
std::uint64_t __tsan_atomic64_load(const std::uint64_t* value, int /*order*/) {
  return __atomic_load_n(value, __ATOMIC_SEQ_CST);
}
std::uint32_t __tsan_atomic32_fetch_add(std::uint32_t* value, std::uint32_t step, int /*order*/) {
  return __atomic_fetch_add(value, step, __ATOMIC_SEQ_CST);
}
std::uint32_t __tsan_atomic32_fetch_sub(std::uint32_t* value, std::uint32_t step, int /*order*/) {
  return __atomic_fetch_sub(value, step, __ATOMIC_SEQ_CST);
}

// The compiler leaves these three to the sanitizer's library; the linker's --wrap sends them here.
void* __wrap_memcpy(void* destination, const void* source, std::size_t size) {
  check_copy(destination, source, size);
  return std::memcpy(destination, source, size);
}
void* __wrap_memmove(void* destination, const void* source, std::size_t size) {
  check_copy(destination, source, size);
  return std::memmove(destination, source, size);
}
void* __wrap_memset(void* destination, int value, std::size_t size) {
  check_access(destination, size, AccessKind::kWrite);
  return std::memset(destination, value, size);
}

// Shared and local arrays have no red zones, so their overruns are found by index.
void __ubsan_handle_out_of_bounds_abort(const SourceLocation* location, void* /*index*/) {
  glmsweep::emulator::fail("array index out of bounds at {}:{}", location->file, location->line);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
