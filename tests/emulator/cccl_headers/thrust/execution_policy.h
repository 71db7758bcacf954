// Thrust's own header, plus the thrust::cuda policies that it omits without nvcc.
#pragma once

#include_next <thrust/execution_policy.h>
#include <thrust/system/cuda/execution_policy.h>
