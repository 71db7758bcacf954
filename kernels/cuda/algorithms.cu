// Calls of Thrust and CUB. They are slow to compile, so they stay in this file.
#include <thrust/execution_policy.h>
#include <thrust/system_error.h>
#include <thrust/tabulate.h>

#include <cub/device/device_merge_sort.cuh>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/launch.hpp"

namespace glmsweep::detail::gpu {
namespace {

struct StartOf {
  Mats batch;
  __host__ __device__ double* operator()(Index k) const { return batch[k].data; }
};

struct Ascending {
  __device__ bool operator()(const RankedRow& a, const RankedRow& b) const { return a < b; }
};

}  // namespace

void sort_rows(RankedRow* rows, Index count, MemoryPool& pool, cudaStream_t stream) {
  size_t bytes = 0;
  check(cub::DeviceMergeSort::SortKeys(nullptr, bytes, rows, count, Ascending{}, stream), "a sort");
  const Scratch<char> work(pool, static_cast<Index>(bytes));
  check(cub::DeviceMergeSort::SortKeys(work.data(), bytes, rows, count, Ascending{}, stream),
        "a sort");
}

void list_pointers(Mats batch, double** pointers, cudaStream_t stream) {
  try {
    thrust::tabulate(thrust::cuda::par_nosync.on(stream), pointers, pointers + batch.count,
                     StartOf{batch});
  } catch (const thrust::system_error& error) {
    throw DeviceError(std::string("Thrust failed: ") + error.what());
  }
}

}  // namespace glmsweep::detail::gpu
