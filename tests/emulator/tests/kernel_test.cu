// Kernels: correct ones give the right answer, and each planted bug is named.

#include <cooperative_groups.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <numeric>

#include "device_array.hpp"
#include "emulator/counters.hpp"

namespace glmsweep::emulator {
namespace {

template <class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
                   Arguments... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = blocks;
  config.blockDim = threads;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

enum class Bug {
  kNone,
  kNoBarrierBeforeRead,
  kNoBarrierBeforeReuse,
  kBarrierSkippedByContinue,
  kEarlyReturn,
  kBarrierInEachBranch,
  kDivergentShuffle,
  kSharedOverrun,
  kSharedLeftByEarlierBlock,
  kReadPastEnd,
  kWritePastEnd,
  kBlocksShareOutput,
};

constexpr unsigned kThreads = 96;
constexpr unsigned kWarps = kThreads / 32;
constexpr int kRows = 301;
constexpr int kBlocks = 3;
constexpr int kColumns = 2 * kBlocks;

struct ColumnSums {
  const double* matrix;
  double* sums;
  Bug bug;
};

// Each block sums two columns, one after the other.
__global__ void __launch_bounds__(kThreads) sum_columns(const __grid_constant__ ColumnSums task) {
  __shared__ double warp_sums[kWarps];
  const Bug bug = task.bug;
  const unsigned warp = threadIdx.x / 32;
  if (bug == Bug::kEarlyReturn && warp == 2) return;
  for (std::int64_t column = blockIdx.x; column < kColumns; column += gridDim.x) {
    double sum = 0;
    const unsigned rows = bug == Bug::kReadPastEnd ? kRows + 1 : kRows;
    for (unsigned row = threadIdx.x; row < rows; row += blockDim.x) {
      sum += task.matrix[column * kRows + row];
    }
    if (bug != Bug::kDivergentShuffle || threadIdx.x % 32 < 20) {
      for (unsigned step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
    }
    if (threadIdx.x % 32 == 0 && (bug != Bug::kSharedLeftByEarlierBlock || blockIdx.x == 0)) {
      warp_sums[bug == Bug::kSharedOverrun ? warp + 1 : warp] = sum;
    }
    if (bug == Bug::kBarrierInEachBranch && warp == 0) {  // NOLINT(bugprone-branch-clone)
      __syncthreads();
    } else if (bug != Bug::kNoBarrierBeforeRead) {
      __syncthreads();
    }
    if (threadIdx.x == kThreads - 1) {
      const std::int64_t slot = bug == Bug::kBlocksShareOutput ? 0 : column;
      task.sums[bug == Bug::kWritePastEnd ? slot + 1 : slot] =
          warp_sums[0] + warp_sums[1] + warp_sums[2];
    }
    if (bug == Bug::kBarrierSkippedByContinue && column == 0) continue;
    if (bug != Bug::kNoBarrierBeforeReuse) __syncthreads();
  }
}

// Column j holds j + 1 in every row.
Values run_column_sums(Bug bug) {
  Values matrix;
  for (int column = 0; column < kColumns; ++column) matrix.insert(matrix.end(), kRows, column + 1);
  const Doubles input(matrix);
  const auto sums = Doubles::uninitialised(kColumns);
  EXPECT_EQ(launch(sum_columns, kBlocks, kThreads, ColumnSums{input.data(), sums.data(), bug}),
            cudaSuccess);
  return sums.download();
}

TEST(EmulatedKernel, ReducesWithShufflesAndSharedMemory) {
  const std::int64_t launches = counters().kernel_launches;
  EXPECT_EQ(run_column_sums(Bug::kNone), (Values{301, 602, 903, 1204, 1505, 1806}));
  EXPECT_EQ(counters().kernel_launches, launches + 1);
}

TEST(EmulatedKernelDeathTest, CatchesMissingBarriers) {
  EXPECT_DEATH(run_column_sums(Bug::kNoBarrierBeforeRead),
               "race in shared memory with a write by thread 0 of this block .block 0, thread 95.");
  EXPECT_DEATH(run_column_sums(Bug::kNoBarrierBeforeReuse), "race in shared memory");
  EXPECT_DEATH(run_column_sums(Bug::kBarrierSkippedByContinue), "race in shared memory");
}

TEST(EmulatedKernelDeathTest, CatchesDivergence) {
  EXPECT_DEATH(run_column_sums(Bug::kEarlyReturn), "divergent __syncthreads.*64 has returned");
  EXPECT_DEATH(run_column_sums(Bug::kBarrierInEachBranch), "divergent __syncthreads.*32 waits at");
  EXPECT_DEATH(run_column_sums(Bug::kDivergentShuffle), "warp operation was reached by 20 lanes");
}

// Each block writes its number, and then reads its neighbour's.
__global__ void pass_on(double* values, unsigned meeting_blocks) {
  if (threadIdx.x == 0) values[blockIdx.x] = blockIdx.x;
  if (blockIdx.x < meeting_blocks) cooperative_groups::this_grid().sync();
  if (threadIdx.x == 1) values[gridDim.x + blockIdx.x] = values[(blockIdx.x + 1) % gridDim.x];
}

Values run_pass_on(unsigned meeting_blocks, bool is_cooperative = true) {
  const Doubles values(Values(6, -1));
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeCooperative;
  attribute.val.cooperative = is_cooperative ? 1 : 0;
  cudaLaunchConfig_t config{};
  config.gridDim = 3;
  config.blockDim = 64;
  config.attrs = &attribute;
  config.numAttrs = 1;
  EXPECT_EQ(cudaLaunchKernelEx(&config, pass_on, values.data(), meeting_blocks), cudaSuccess);
  return values.download();
}

TEST(EmulatedKernelDeathTest, BlocksAreOrderedByAMeetingOfACooperativeLaunchAlone) {
  EXPECT_EQ(run_pass_on(3), (Values{0, 1, 2, 1, 2, 0}));
  EXPECT_DEATH(run_pass_on(0), "race in device memory");
  EXPECT_DEATH(run_pass_on(3, false), "not cooperative");
  EXPECT_DEATH(run_pass_on(1), "race in device memory|others never reach");
}

TEST(EmulatedKernelDeathTest, CatchesOverruns) {
  EXPECT_DEATH(run_column_sums(Bug::kReadPastEnd), "device memory accessed out of bounds");
  EXPECT_DEATH(run_column_sums(Bug::kWritePastEnd), "device memory accessed out of bounds");
  EXPECT_DEATH(run_column_sums(Bug::kSharedOverrun), "index out of bounds at .*kernel_test.cu");
}

TEST(EmulatedKernelDeathTest, CatchesSharedMemoryThatThisBlockNeverWrote) {
  EXPECT_DEATH(run_column_sums(Bug::kSharedLeftByEarlierBlock), "uninitialised shared.*block 1");
}

TEST(EmulatedKernelDeathTest, CatchesRaceBetweenBlocks) {
  EXPECT_DEATH(run_column_sums(Bug::kBlocksShareOutput), "race in device memory.*another block");
}

template <class T>
__global__ void copy(const T* source, T* destination) {
  destination[threadIdx.x] = source[threadIdx.x];
}

TEST(EmulatedKernel, LetsThreadsWriteNeighbouringBytes) {
  const std::vector<std::uint8_t> flags{1, 0, 1, 1, 0, 0, 1, 0, 1, 1, 1};
  const DeviceArray source(flags);
  const auto destination = DeviceArray<std::uint8_t>::uninitialised(flags.size());
  launch(copy<std::uint8_t>, 1, 11, source.data(), destination.data());
  EXPECT_EQ(destination.download(), flags);
}

TEST(EmulatedKernel, RejectsEmptyGridsAndOversizedBlocks) {
  EXPECT_EQ(launch(copy<double>, 0, 32, nullptr, nullptr), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch(copy<double>, 1, 1025, nullptr, nullptr), cudaErrorInvalidConfiguration);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidConfiguration);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST(EmulatedKernelDeathTest, CatchesBadPointers) {
  const auto output = Doubles::uninitialised(1);
  const Values on_heap{1};
  const double on_stack = 1;
  double* freed = Doubles({1}).data();
  const Doubles allocated_later({1});
  EXPECT_DEATH(launch(copy<double>, 1, 1, on_heap.data(), output.data()), "touched host memory");
  EXPECT_DEATH(launch(copy<double>, 1, 1, &on_stack, output.data()), "touched host memory");
  EXPECT_DEATH(launch(copy<double>, 1, 1, freed, output.data()), "after free");
}

TEST(EmulatedKernelDeathTest, CatchesUninitialisedDeviceMemoryEvenWhenCopied) {
  const auto unwritten = Doubles::uninitialised(1);
  const Doubles other({1});
  EXPECT_DEATH(launch(copy<double>, 1, 1, unwritten.data(), other.data()), "uninitialised device");
  cudaMemcpyAsync(other.data(), unwritten.data(), sizeof(double), cudaMemcpyDeviceToDevice);
  EXPECT_DEATH(launch(copy<double>, 1, 1, other.data(), unwritten.data()), "uninitialised device");
}

__global__ void clear(double* values, std::size_t count) {
  std::memset(values, 0, count * sizeof(double));
}

TEST(EmulatedKernelDeathTest, ChecksMemsetInDeviceCode) {
  const Doubles values({1, 2});
  launch(clear, 1, 1, values.data(), 2);
  EXPECT_EQ(values.download(), (Values{0, 0}));
  EXPECT_DEATH(launch(clear, 1, 1, values.data(), 3), "out of bounds");
}

// Each thread takes the value of thread (its index & ~bit) through shared memory.
__global__ void borrow_through_shared(double* values, unsigned bit, bool with_syncwarp) {
  __shared__ double staged[64];
  staged[threadIdx.x] = values[threadIdx.x];
  if (with_syncwarp) {
    __syncwarp();
  } else {
    __shfl_xor_sync(~0U, 0.0, 1);
  }
  values[threadIdx.x] = staged[threadIdx.x & ~bit];
}

__global__ void swap_by_shuffle(double* values) {
  values[threadIdx.x] = __shfl_xor_sync(~0U, values[threadIdx.x], 5);
}

Values first_integers(std::size_t count) {
  Values values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST(EmulatedKernel, ShufflesWithinEachWarp) {
  const Doubles values(first_integers(64));
  launch(swap_by_shuffle, 1, 64, values.data());
  const Values swapped = values.download();
  for (unsigned i = 0; i < 64; ++i) EXPECT_EQ(swapped[i], i ^ 5);
}

TEST(EmulatedKernelDeathTest, OrdersAWarpAtSyncwarpButNotAtAShuffle) {
  const Doubles values(first_integers(64));
  launch(borrow_through_shared, 1, 64, values.data(), 1, true);
  EXPECT_EQ(values.download()[33], 32);
  EXPECT_DEATH(launch(borrow_through_shared, 1, 64, values.data(), 32, true),
               "race in shared memory");
  EXPECT_DEATH(launch(borrow_through_shared, 1, 64, values.data(), 1, false),
               "race in shared memory");
}

}  // namespace
}  // namespace glmsweep::emulator
