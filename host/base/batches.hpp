// Cutting work into batches that fit in memory.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "glmsweep/api.hpp"

namespace glmsweep::detail {

/// How many of `count` items, of `doubles` each, to take at once. At least one.
inline Index batch_size(Index budget_bytes, Index doubles, Index count) {
  const Index fitting = budget_bytes / (std::max<Index>(doubles, 1) * Index{sizeof(double)});
  return std::max<Index>(std::min(fitting, count), 1);
}

/// The first item and the count of each batch, when `count` items go at most `size` at a time.
inline std::vector<std::pair<Index, Index>> in_batches(Index count, Index size) {
  std::vector<std::pair<Index, Index>> batches;
  for (Index first = 0; first < count; first += size)
    batches.emplace_back(first, std::min(size, count - first));
  return batches;
}

/// The same for a list whose items take `doubles` each.
template <class T>
std::vector<std::span<T>> in_batches(std::span<T> items, Index budget_bytes, Index doubles) {
  std::vector<std::span<T>> batches;
  const Index all = std::ssize(items);
  for (const auto& [first, count] : in_batches(all, batch_size(budget_bytes, doubles, all))) {
    batches.push_back(items.subspan(first, count));
  }
  return batches;
}

/// 0, 1, ..., count - 1.
inline std::vector<Index> sequence(Index count) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace glmsweep::detail
