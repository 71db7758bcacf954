// Which BLAS is loaded, and whether it runs the kernels that suit the processor.
#pragma once

#include "glmsweep/devices.hpp"

namespace glmsweep::detail {

/// Fills the BLAS fields and the warning.
void describe_blas(CpuInfo& info);

}  // namespace glmsweep::detail
