#include "failure.hpp"

#include <execinfo.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "access_checker.hpp"
#include "grid.hpp"

namespace glmsweep::emulator {

void abort_with(const std::string& message) {
  fmt::print(stderr, "CUDA emulator: {}", message);
  if (kernel_is_running()) {
    fmt::print(stderr, " [block {}, thread {}]", position.block.x, position.thread.x);
  }
  fmt::print(stderr, "\nBacktrace (addr2line -Cfipe FILE OFFSET names the lines):\n");
  std::array<void*, 16> frames{};
  backtrace_symbols_fd(frames.data(), backtrace(frames.data(), frames.size()), STDERR_FILENO);
  std::abort();
}

}  // namespace glmsweep::emulator
