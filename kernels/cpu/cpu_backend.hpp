// The CPU back end: BLAS and LAPACK, one call to a thread, under OpenMP.
#pragma once

#include <memory>

#include "glmsweep/devices.hpp"
#include "kernels/backend.hpp"

namespace glmsweep::detail {

/// With `memory`, it plans for so many bytes. That saves asking the system, which takes 0.3 ms.
std::unique_ptr<Backend> make_cpu_backend(Index memory = 0);

CpuInfo describe_cpu();

}  // namespace glmsweep::detail
