// How many blocks and threads a GPU gives to each team of a launch.
#pragma once

#include <algorithm>

#include "kernels/kernel.hpp"

namespace glmsweep::detail::gpu {

inline constexpr int kWarp = 32;
inline constexpr int kMaxThreads = 256;

/// Blocks that wait for each other must all be running. This many of this size fit on a
/// multiprocessor, however many registers their kernel takes.
inline constexpr int kSpanningBlocks = 2;
inline constexpr int kSpanningThreads = kMaxThreads / kSpanningBlocks;

template <class K>
concept SpansBlocks = K::kSpansBlocks;

struct TeamShape {
  Index blocks;
  Index threads;
};

/// A team is one block, unless its loops are long and there are too few teams to fill the GPU.
template <class K>
TeamShape shape_of_teams(Index items, Index width, Index multiprocessors) {
  // A few iterations a thread keep more loads in flight than more threads would.
  constexpr Index kIterations = 4;
  if (SpansBlocks<K> && width >= kIterations * kMaxThreads && items <= multiprocessors) {
    return {std::min(width / kMaxThreads, kSpanningBlocks * multiprocessors / items),
            kSpanningThreads};
  }
  return {1, kWarp * std::clamp<Index>(width / (kIterations * kWarp), 1, kMaxThreads / kWarp)};
}

}  // namespace glmsweep::detail::gpu
