// The error that cudaGetLastError reports.
#pragma once

#include <cuda_runtime_api.h>

namespace glmsweep::emulator {

inline thread_local cudaError_t last_error = cudaSuccess;

inline cudaError_t set_last_error(cudaError_t error) { return last_error = error; }

}  // namespace glmsweep::emulator
