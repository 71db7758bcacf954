// Which BLAS is loaded, and its own threads.
#pragma once

#include "glmsweep/devices.hpp"

namespace glmsweep::detail {

/// Fills the BLAS fields and the warning.
void describe_blas(CpuInfo& info);

/// The back end's threads each call the BLAS, so a BLAS with a pool of its own must stay serial.
/// Calls nest, from any thread, and the last release restores the caller's setting.
void hold_blas_serial();
void release_blas_serial() noexcept;

}  // namespace glmsweep::detail
