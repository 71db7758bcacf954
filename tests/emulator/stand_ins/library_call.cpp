#include "library_call.hpp"

#include <array>
#include <utility>

#include "counters.hpp"
#include "failure.hpp"
#include "streams.hpp"

namespace glmsweep::emulator {
namespace {

// From the operand's first element to its last, with the padding between columns.
AddressRange extent_of(const Operand& operand) {
  if (operand.rows == 0 || operand.columns == 0) return {};
  return {address_of(operand.data.first),
          operand.data.bytes((operand.columns - 1) * operand.stride + operand.rows)};
}

// The rows [first, second) of a column that belong to the operand's part.
std::pair<std::int64_t, std::int64_t> rows_of(const Operand& operand, std::int64_t column) {
  switch (operand.part) {
    case Part::kLower:
      return {column, operand.rows};
    case Part::kStrictlyLower:
      return {column + 1, operand.rows};
    case Part::kUpper:
      return {0, column + 1};
    case Part::kStrictlyUpper:
      return {0, column};
    default:
      return {0, operand.rows};
  }
}

// Calls visit(pointer, bytes) for the elements of each column.
template <class Visit>
void for_each_column(const Operand& operand, Visit visit) {
  for (std::int64_t column = 0; column < operand.columns; ++column) {
    const auto [first, end] = rows_of(operand, column);
    if (first < end)
      visit(operand.data.at(column * operand.stride + first), operand.data.bytes(end - first));
  }
}

bool any_overlap(std::vector<AddressRange>& ranges) {
  std::sort(ranges.begin(), ranges.end(),
            [](AddressRange left, AddressRange right) { return left.begin < right.begin; });
  return std::adjacent_find(ranges.begin(), ranges.end(),
                            [](AddressRange left, AddressRange right) {
                              return left.overlaps(right);
                            }) != ranges.end();
}

}  // namespace

LibraryCall::LibraryCall(const char* function, cudaStream_t stream) : function_(function) {
  Streams::instance().submit(function, stream);
  ++counters().library_calls;
}

void LibraryCall::reads(const Operand& operand) const {
  const std::string name = require_allocated(operand);
  for_each_column(operand, [&](const std::byte* column, std::size_t size) {
    DeviceMemory::instance().require_initialised(name, column, size);
  });
}

void LibraryCall::writes(const Operand& operand) const {
  require_allocated(operand);
  for_each_column(operand, [](const std::byte* column, std::size_t size) {
    DeviceMemory::instance().mark_initialised(column, size);
  });
}

void LibraryCall::destroys(const Operand& operand) const {
  require_allocated(operand);
  for_each_column(operand, [](const std::byte* column, std::size_t size) {
    DeviceMemory::instance().discard(const_cast<std::byte*>(column), size);
  });
}

void LibraryCall::writes_info(int* info, std::int64_t count) const {
  const std::size_t size = static_cast<std::size_t>(count) * sizeof(int);
  DeviceMemory::instance().require_allocated(describe("info"), info, size);
  DeviceMemory::instance().mark_initialised(info, size);
}

void LibraryCall::uses_workspace(void* workspace, std::size_t size) const {
  DeviceMemory::instance().require_allocated(describe("workspace"), workspace, size);
  DeviceMemory::instance().discard(workspace, size);
}

void LibraryCall::uses_zeroed_workspace(void* workspace, std::size_t size) const {
  DeviceMemory::instance().require_allocated(describe("workspace"), workspace, size);
  DeviceMemory::instance().require_initialised(describe("workspace"), workspace, size);
  uses_workspace(workspace, size);
}

void LibraryCall::reads_pointers(const char* name, const double* const* pointers,
                                 std::int64_t count) const {
  const std::size_t size = static_cast<std::size_t>(count) * sizeof(const double*);
  DeviceMemory::instance().require_allocated(describe(name), pointers, size);
  DeviceMemory::instance().require_initialised(describe(name), pointers, size);
}

void LibraryCall::require_disjoint(std::span<const Operand> operands) const {
  std::vector<AddressRange> ranges;
  for (const Operand& operand : operands) ranges.push_back(extent_of(operand));
  if (!any_overlap(ranges)) return;

  // Matrices may interleave without sharing an element, so only their columns can tell.
  ranges.clear();
  for (const Operand& operand : operands) {
    for_each_column(operand, [&](const std::byte* column, std::size_t size) {
      ranges.push_back({address_of(column), size});
    });
  }
  if (any_overlap(ranges)) {
    fail("{}: overlaps {}", describe(operands.back().name), operands.front().name);
  }
}

void LibraryCall::require_disjoint(const Operand& input, const Operand& output) const {
  require_disjoint(std::array{input, output});
}

void LibraryCall::require_within_grid(const char* name, std::int64_t size) const {
  constexpr std::int64_t kMax = 65'535;
  if (size > kMax) fail("{}: {} is beyond a grid's second dimension", describe(name), size);
}

std::string LibraryCall::require_allocated(const Operand& operand) const {
  std::string name = describe(operand.name);
  DeviceMemory::instance().require_allocated(name, operand.data.first, extent_of(operand).size);
  return name;
}

std::string LibraryCall::describe(const char* name) const {
  return std::string(function_) + ' ' + name;
}

int narrow(std::int64_t size) {
  if (!std::in_range<int>(size)) fail("a size of {} is too large to emulate", size);
  return static_cast<int>(size);
}

}  // namespace glmsweep::emulator
