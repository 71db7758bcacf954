// A place in a stack of its own, where work has paused and can go on, from any host thread.
#pragma once

#include <csetjmp>
#include <cstddef>
#include <span>

namespace glmsweep::emulator {

class Fiber {
 public:
  // Both pause the caller in this fiber, and return when another switches back to it.
  void switch_to(Fiber& other);
  // `entry` must never return.
  void switch_to_new(void (*entry)(), std::span<std::byte> stack);

 private:
  std::jmp_buf paused_at_;
};

}  // namespace glmsweep::emulator
