// A fixture that runs each of its tests on the CPU and on a GPU.
//
//     using Ridge = DeviceTest;
//     GLMSWEEP_TEST_ON_DEVICES(Ridge);
//     TEST_P(Ridge, Shrinks) { sweep(data, {.device = device()}); }
//
// gives the tests Ridge.Shrinks/cpu and Ridge.Shrinks/cuda.
#pragma once

#include <gtest/gtest.h>

#include <string>

namespace glmsweep::test {

/// Without a GPU a /cuda test is skipped, or fails if GLMSWEEP_REQUIRE_GPU is set.
/// A /cpu test never loads CUDA.
class DeviceTest : public ::testing::TestWithParam<std::string> {
 public:
  static std::string name_of(const ::testing::TestParamInfo<std::string>& info) {
    return info.param;
  }

 protected:
  void SetUp() override;

  /// "cpu" or "cuda", as Options::device takes it.
  static const std::string& device() { return GetParam(); }
  /// True on the emulated GPU and under AddressSanitizer, which are too slow for large cases.
  static bool is_instrumented();
};

}  // namespace glmsweep::test

#define GLMSWEEP_TEST_ON_DEVICES(Suite)                               \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values("cpu", "cuda"), \
                           ::glmsweep::test::DeviceTest::name_of)

/// For tests that compare a GPU with the CPU.
#define GLMSWEEP_TEST_ON_GPU(Suite)                            \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values("cuda"), \
                           ::glmsweep::test::DeviceTest::name_of)
