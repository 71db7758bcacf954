#include "tests/support/device_test.hpp"

#include <cstdlib>

#include "glmsweep/devices.hpp"

namespace glmsweep::test {
namespace {

const Devices& machine() {
  static const Devices found = devices();
  return found;
}

}  // namespace

void DeviceTest::SetUp() {
  if (device() == "cpu" || !machine().gpus.empty()) {
    return;
  }
  if (std::getenv("GLMSWEEP_REQUIRE_GPU") != nullptr) {
    FAIL() << "GLMSWEEP_REQUIRE_GPU is set, but there is no GPU: " << machine().no_gpu_reason;
  }
  GTEST_SKIP() << "No GPU: " << machine().no_gpu_reason;
}

bool DeviceTest::is_instrumented() {
#ifdef __SANITIZE_ADDRESS__
  return true;
#else
  return device() != "cpu" && machine().gpus.front().name == "Emulated GPU";
#endif
}

}  // namespace glmsweep::test
