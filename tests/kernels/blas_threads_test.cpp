#include "kernels/cpu/blas_threads.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <limits>
#include <thread>
#include <vector>

namespace glmsweep::detail {
namespace {

TEST(BlasTurns, LetAsManyCallersInAsOpenBlasHasBuffersFor) {
  const int most = max_blas_callers();
  if (most == std::numeric_limits<int>::max()) GTEST_SKIP() << "this BLAS has no limit";
  std::atomic<int> entered = 0;
  std::atomic<bool> may_leave = false;
  std::vector<std::thread> threads;
  for (int k = 0; k < most + 5; ++k) {
    threads.emplace_back([&] {
      const BlasTurn turn;
      ++entered;
      while (!may_leave) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    });
  }
  while (entered < most) std::this_thread::yield();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_EQ(entered, most);
  may_leave = true;
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(entered, most + 5);
}

}  // namespace
}  // namespace glmsweep::detail
