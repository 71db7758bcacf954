// Large host arrays fill, and are gathered from, much faster in huge pages.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace glmsweep::detail {

/// For new memory, before it is written. It is only advice, so a refusal is no error.
inline void prefer_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, memory, bytes) == nullptr) return;
  madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace glmsweep::detail
