// Thrust is slow to compile, so it stays in this file.
#include <thrust/execution_policy.h>
#include <thrust/system_error.h>
#include <thrust/tabulate.h>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/launch.hpp"

namespace glmsweep::detail::gpu {
namespace {

struct StartOf {
  Mats batch;
  __host__ __device__ double* operator()(Index k) const { return batch[k].data; }
};

}  // namespace

void list_pointers(Mats batch, double** pointers, cudaStream_t stream) {
  try {
    thrust::tabulate(thrust::cuda::par_nosync.on(stream), pointers, pointers + batch.count,
                     StartOf{batch});
  } catch (const thrust::system_error& error) {
    throw DeviceError(std::string("Thrust failed: ") + error.what());
  }
}

}  // namespace glmsweep::detail::gpu
