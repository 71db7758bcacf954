// A function with its own stack, which can pause and be resumed, from any host thread.
#pragma once

#include <csetjmp>
#include <cstddef>
#include <span>

namespace glmsweep::emulator {

class Fiber {
 public:
  // Runs `entry`, which must never return, up to its first pause.
  void start(void (*entry)(), std::span<std::byte> stack);
  // Continues the fiber up to its next pause.
  void resume();
  // Called on the fiber: returns control to whoever started or resumed it.
  void pause();

 private:
  std::jmp_buf paused_at_;
  std::jmp_buf resumed_from_;
};

}  // namespace glmsweep::emulator
