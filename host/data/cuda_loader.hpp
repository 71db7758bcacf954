// Loads the CUDA back end on first use.
#pragma once

#include "kernels/cuda/module.hpp"

namespace glmsweep::detail {

/// The module beside the library, or the file named by GLMSWEEP_CUDA_MODULE.
/// Throws DeviceError if it cannot be loaded.
const CudaModule& cuda_module();

}  // namespace glmsweep::detail
