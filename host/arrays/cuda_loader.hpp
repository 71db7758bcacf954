// Loads the CUDA back end on first use.
#pragma once

#include "kernels/cuda/module.hpp"

namespace glmsweep::detail {

/// The module beside the library, or the file named by GLMSWEEP_CUDA_MODULE.
/// Throws DeviceError if it cannot be loaded.
const CudaModule& cuda_module();

/// Whether there is a driver, or a module of the user's own. Loading the module to find out would
/// take a tenth of a second and 260 MB.
bool may_have_gpu();

}  // namespace glmsweep::detail
