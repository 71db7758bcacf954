// The checker works inside a module loaded at run time, whichever host thread calls it.

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <numeric>
#include <thread>

#include "device_array.hpp"
#include "emulator/counters.hpp"
#include "sample_module.hpp"

namespace glmsweep::emulator {
namespace {

class EmulatedModule : public testing::Test {
 protected:
  void SetUp() override {
    module_ = dlopen(SAMPLE_MODULE_PATH, RTLD_NOW | RTLD_LOCAL);
    ASSERT_NE(module_, nullptr) << dlerror();
  }
  void TearDown() override {
    if (module_ != nullptr) dlclose(module_);
  }

  int reverse(const Doubles& values, bool with_barrier) const {
    void* function = dlsym(module_, "reverse_on_device");
    return reinterpret_cast<decltype(&reverse_on_device)>(function)(values.data(), with_barrier);
  }

 private:
  void* module_ = nullptr;
};
using EmulatedModuleDeathTest = EmulatedModule;

TEST_F(EmulatedModule, RunsKernelsFromOneHostThreadAfterAnother) {
  Values ascending(32);
  std::iota(ascending.begin(), ascending.end(), 0);
  const Doubles values(ascending);
  const std::int64_t launches = counters().kernel_launches;
  std::thread([&] { EXPECT_EQ(reverse(values, true), 0); }).join();
  EXPECT_EQ(reverse(values, true), 0);
  std::thread([&] { EXPECT_EQ(reverse(values, true), 0); }).join();
  EXPECT_EQ(values.download(), Values(ascending.rbegin(), ascending.rend()));
  EXPECT_EQ(counters().kernel_launches, launches + 3);
}

TEST_F(EmulatedModuleDeathTest, ChecksSharedMemory) {
  EXPECT_DEATH(reverse(Doubles(Values(32)), false), "uninitialised shared memory");
}

TEST_F(EmulatedModuleDeathTest, ChecksInlineFunctionsSharedWithPlainSources) {
  EXPECT_DEATH(reverse(Doubles::uninitialised(32), true), "uninitialised device memory");
}

}  // namespace
}  // namespace glmsweep::emulator
