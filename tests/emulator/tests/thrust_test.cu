// Thrust's element-wise algorithms run as checked kernels.

#include <gtest/gtest.h>
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>

#include <cstdint>

#include "device_array.hpp"
#include "emulator/counters.hpp"

namespace glmsweep::emulator {
namespace {

struct Square {
  __host__ __device__ double operator()(double value) const { return value * value; }
};

TEST(EmulatedThrust, TabulatesInOneLaunchWithoutSynchronising) {
  const auto squares = Doubles::uninitialised(301);
  const Counters before = counters();
  const auto policy = thrust::cuda::par_nosync.on(nullptr);
  thrust::tabulate(policy, squares.data(), squares.data() + 301, Square{});
  EXPECT_EQ(counters().kernel_launches, before.kernel_launches + 1);
  EXPECT_EQ(counters().synchronisations, before.synchronisations);
  const Values values = squares.download();
  for (int i = 0; i < 301; ++i) EXPECT_EQ(values[i], i * i);
}

TEST(EmulatedThrust, SynchronisesUnderThePlainPolicy) {
  const Doubles values({1, 2, 3});
  const std::int64_t before = counters().synchronisations;
  thrust::transform(thrust::cuda::par, values.data(), values.data() + 3, values.data(), Square{});
  EXPECT_EQ(counters().synchronisations, before + 1);
  EXPECT_EQ(values.download(), (Values{1, 4, 9}));
}

TEST(EmulatedThrustDeathTest, CatchesHostOutputAndOverrun) {
  Values host(3);
  const Doubles device(host);
  const auto policy = thrust::cuda::par_nosync;
  EXPECT_DEATH(thrust::tabulate(policy, host.data(), host.data() + 3, Square{}), "host memory");
  EXPECT_DEATH(thrust::tabulate(policy, device.data(), device.data() + 4, Square{}), "of bounds");
}

}  // namespace
}  // namespace glmsweep::emulator
