// What the cuBLAS and cuSOLVER stand-ins share. Each stand-in
//   1. returns the library's status for sizes and options that its manual rejects,
//   2. opens a LibraryCall and declares what it reads, writes and destroys,
//   3. calls BLAS or LAPACK on the device pointers.
#pragma once

#include <cublas_v2.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "../device_memory.hpp"

namespace glmsweep::emulator {

enum class Part { kAll, kLower, kUpper, kStrictlyLower, kStrictlyUpper };

// The address of a matrix's first element, and the size of each.
struct Elements {
  template <class T>
  Elements(const T* array) : first(reinterpret_cast<const std::byte*>(array)), size(sizeof(T)) {}

  std::size_t bytes(std::int64_t count) const { return static_cast<std::size_t>(count) * size; }
  const std::byte* at(std::int64_t index) const { return first + bytes(index); }

  const std::byte* first;
  std::size_t size;
};

// A column-major matrix argument in device memory, or the part of it that a call touches.
struct Operand {
  const char* name;
  Elements data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t stride;
  Part part = Part::kAll;

  Operand only(Part other) const { return {name, data, rows, columns, stride, other}; }
};

inline Operand vector_operand(const char* name, const double* data, std::int64_t size) {
  return {name, data, size, 1, size};
}

// Device memory is accessible while one lives.
class LibraryCall {
 public:
  LibraryCall(const char* function, cudaStream_t stream);

  void reads(const Operand& operand) const;
  void writes(const Operand& operand) const;
  void destroys(const Operand& operand) const;
  void writes_info(int* info, std::int64_t count) const;
  void uses_workspace(void* workspace, std::size_t size) const;
  // For a routine that is known to read its workspace before writing it.
  void uses_zeroed_workspace(void* workspace, std::size_t size) const;

  // A scalar such as alpha, which the default pointer mode expects on the host.
  template <class T>
  T host_scalar(const char* name, const T* scalar) const {
    DeviceMemory::instance().require_host_pointer(describe(name), scalar);
    return *scalar;
  }
  // Batched routines are reported to fail on larger sizes, though their manuals give no limit.
  void require_within_grid(const char* name, std::int64_t size) const;
  // A batch's array of pointers, which must itself be on the device.
  void reads_pointers(const char* name, const double* const* pointers, std::int64_t count) const;

  void require_disjoint(std::span<const Operand> operands) const;
  void require_disjoint(const Operand& input, const Operand& output) const;

 private:
  // Checks that the operand lies in one allocation, and returns its name for messages.
  std::string require_allocated(const Operand& operand) const;
  std::string describe(const char* name) const;

  const char* function_;
  DeviceAccess access_;
};

inline bool is_valid(cublasFillMode_t fill) {
  return fill == CUBLAS_FILL_MODE_LOWER || fill == CUBLAS_FILL_MODE_UPPER;
}

inline bool is_valid_shape(std::int64_t rows, std::int64_t columns, std::int64_t stride) {
  return rows >= 0 && columns >= 0 && stride >= std::max<std::int64_t>(1, rows);
}

inline Part triangle(cublasFillMode_t fill) {
  return fill == CUBLAS_FILL_MODE_LOWER ? Part::kLower : Part::kUpper;
}

inline Part strict_triangle(cublasFillMode_t fill) {
  return fill == CUBLAS_FILL_MODE_LOWER ? Part::kStrictlyLower : Part::kStrictlyUpper;
}

inline const char* letter(cublasFillMode_t fill) {
  return fill == CUBLAS_FILL_MODE_LOWER ? "L" : "U";
}

// A 64-bit size as the 32-bit one that BLAS takes.
int narrow(std::int64_t size);

}  // namespace glmsweep::emulator
