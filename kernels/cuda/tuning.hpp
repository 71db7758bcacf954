// The sizes that suit a GPU.
#pragma once

#include "kernels/cuda/module.hpp"

namespace glmsweep::detail::gpu {

inline constexpr Tuning kTuning{
    .min_tile_rows = 1024,
    .max_tile_rows = Index{1} << 20,
    .chunk_rows = 4096,
    .min_chunks = 32,
    .choleskys_per_eigen = 150,  // 160 to 400 on an H100, less the systems' building.
    .full_teams = 132,
    .full_columns = 132,
    .piece_entries = 128,
    // The active-set method would use one multiprocessor a path, and keep its sets on the host.
    .max_active_set = 0,
    .min_dense_terms = 256,
    .min_dense_share = 0.1,
    // cuSOLVER's eigensolvers are reported to fail from about 25,000 rows.
    .max_eigen_rows = 24'000,
    .max_svd_rows = 23'000,
    .max_qr_entries = (Index{1} << 31) - 1};
inline constexpr Index kMaxTileBytes = Index{512} << 20;

/// Data-centre cards run float64 at half the rate of float32, and the others at 1/32 or 1/64.
constexpr Tuning tuning_for(PeakFlops peak) {
  Tuning tuning = kTuning;
  tuning.has_slow_float64 = peak.float32 > 4 * peak.float64;
  // Arithmetic then bounds both factorisations, as it does on a CPU.
  if (tuning.has_slow_float64) tuning.choleskys_per_eigen = 16;
  return tuning;
}

}  // namespace glmsweep::detail::gpu
