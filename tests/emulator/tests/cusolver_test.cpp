// The cuSOLVER stand-ins, on column-major matrices small enough to work out by hand.

#include <cusolverDn.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <vector>

#include "device_array.hpp"

namespace glmsweep::emulator {
namespace {

constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;
constexpr cusolverEigMode_t kVectors = CUSOLVER_EIG_MODE_VECTOR;
constexpr cusolverStatus_t kSuccess = CUSOLVER_STATUS_SUCCESS;

class EmulatedCusolver : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(cusolverDnCreate(&handle), kSuccess); }
  void TearDown() override { cusolverDnDestroy(handle); }

  cusolverDnHandle_t handle = nullptr;
  DeviceArray<int> info = DeviceArray<int>::uninitialised(2);
  int work_size = 0;
};
using EmulatedCusolverDeathTest = EmulatedCusolver;

TEST_F(EmulatedCusolver, FactorsOneMatrixAndKeepsItsOtherTriangle) {
  const Doubles a({4, 2, 99, 10});
  ASSERT_EQ(cusolverDnDpotrf_bufferSize(handle, kLower, 2, a.data(), 2, &work_size), kSuccess);
  const auto work = Doubles::uninitialised(work_size);
  ASSERT_EQ(cusolverDnDpotrf(handle, kLower, 2, a.data(), 2, work.data(), work_size, info.data()),
            kSuccess);
  expect_near(a.download(), {2, 1, 99, 3});
  EXPECT_EQ(info.download()[0], 0);
}

TEST_F(EmulatedCusolver, FactorsABatchAndDestroysItsOtherTriangles) {
  const Doubles a({4, 2, 2, 10, 1, 2, 2, 1});  // the second is indefinite
  const DeviceArray<double*> matrices({a.data(), a.data() + 4});
  ASSERT_EQ(cusolverDnDpotrfBatched(handle, kLower, 2, matrices.data(), 2, info.data(), 2),
            kSuccess);
  const Values factors = a.download();
  expect_near({factors[0], factors[1], factors[3]}, {2, 1, 3});
  EXPECT_TRUE(std::isnan(factors[2]));
  EXPECT_EQ(info.download(), (std::vector{0, 2}));
}

TEST_F(EmulatedCusolverDeathTest, CatchesPointerArraysAndInfoOnTheHost) {
  const Doubles a({4});
  std::vector<double*> on_host{a.data()};
  const DeviceArray on_device(on_host);
  int host_info = 0;
  EXPECT_DEATH(cusolverDnDpotrfBatched(handle, kLower, 1, on_host.data(), 1, info.data(), 1),
               "array of A: not a device pointer");
  EXPECT_DEATH(cusolverDnDpotrfBatched(handle, kLower, 1, on_device.data(), 1, &host_info, 1),
               "info: not a device pointer");
}

TEST_F(EmulatedCusolverDeathTest, FindsEigenvaluesGivenEnoughWorkspace) {
  const Doubles a({2, 1, 1, 2});
  const auto values = Doubles::uninitialised(2);
  ASSERT_EQ(cusolverDnDsyevd_bufferSize(handle, kVectors, kLower, 2, a.data(), 2, values.data(),
                                        &work_size),
            kSuccess);
  const auto solve = [&](int allocated, int declared) {
    return cusolverDnDsyevd(handle, kVectors, kLower, 2, a.data(), 2, values.data(),
                            Doubles::uninitialised(allocated).data(), declared, info.data());
  };
  EXPECT_EQ(solve(work_size, work_size - 1), CUSOLVER_STATUS_INVALID_VALUE);
  EXPECT_DEATH(solve(work_size - 1, work_size), "workspace: extends beyond its allocation");
  ASSERT_EQ(solve(work_size, work_size), kSuccess);
  expect_near(values.download(), {1, 3});
  for (const double entry : a.download()) EXPECT_NEAR(entry * entry, 0.5, 1e-13);
}

TEST_F(EmulatedCusolver, FindsTheEigenvaluesOfAPaddedBatch) {
  const Doubles a({2, 1, 99, 1, 2, 99, 5, 0, 99, 0, 4, 99});
  const auto values = Doubles::uninitialised(4);
  cusolverDnParams_t params = nullptr;
  ASSERT_EQ(cusolverDnCreateParams(&params), kSuccess);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  ASSERT_EQ(cusolverDnXsyevBatched_bufferSize(handle, params, kVectors, kLower, 2, CUDA_R_64F,
                                              a.data(), 3, CUDA_R_64F, values.data(), CUDA_R_64F,
                                              &device_bytes, &host_bytes, 2),
            kSuccess);
  const DeviceArray device_work(std::vector<char>(device_bytes, 0));
  std::vector<char> host_work(host_bytes);
  EXPECT_EQ(cusolverDnXsyevBatched(handle, params, kVectors, kLower, 2, CUDA_R_64F, a.data(), 3,
                                   CUDA_R_64F, values.data(), CUDA_R_64F, device_work.data(),
                                   device_bytes, host_work.data(), host_bytes, info.data(), 2),
            kSuccess);
  cusolverDnDestroyParams(params);
  expect_near(values.download(), {1, 3, 4, 5});
  EXPECT_EQ(info.download(), (std::vector{0, 0}));
}

TEST_F(EmulatedCusolverDeathTest, FactorsByQrGivenAZeroedWorkspace) {
  const Doubles a({3, 4});
  const auto tau = Doubles::uninitialised(1);
  ASSERT_EQ(cusolverDnDgeqrf_bufferSize(handle, 2, 1, a.data(), 2, &work_size), kSuccess);
  const auto factor = [&](const Doubles& work) {
    return cusolverDnDgeqrf(handle, 2, 1, a.data(), 2, tau.data(), work.data(), work_size,
                            info.data());
  };
  EXPECT_DEATH(factor(Doubles::uninitialised(work_size)), "workspace");
  ASSERT_EQ(factor(Doubles(Values(work_size, 0))), kSuccess);
  expect_near(a.download(), {-5, 0.5});
  expect_near(tau.download(), {1.6});
}

TEST_F(EmulatedCusolver, FindsSingularValuesOfTallMatricesOnly) {
  const Doubles a({0, 0, 2, 3, 4, 0});
  const auto values = Doubles::uninitialised(2);
  const auto u = Doubles::uninitialised(6);
  const auto vt = Doubles::uninitialised(4);
  ASSERT_EQ(cusolverDnDgesvd_bufferSize(handle, 3, 2, &work_size), kSuccess);
  const auto work = Doubles::uninitialised(work_size);
  const auto decompose = [&](int m, int n) {
    return cusolverDnDgesvd(handle, 'S', 'S', m, n, a.data(), m, values.data(), u.data(), m,
                            vt.data(), n, work.data(), work_size, nullptr, info.data());
  };
  EXPECT_EQ(decompose(2, 3), CUSOLVER_STATUS_INVALID_VALUE);
  ASSERT_EQ(decompose(3, 2), kSuccess);
  expect_near(values.download(), {5, 2});
  EXPECT_NEAR(u.download()[0] * vt.download()[2], 0.6, 1e-13);
  EXPECT_TRUE(std::isnan(a.download()[0]));
}

}  // namespace
}  // namespace glmsweep::emulator
