// Switches use _longjmp because swapcontext makes a system call each time. A fortified _longjmp
// refuses to change stacks, so this file must be built without _FORTIFY_SOURCE.

#include "fiber.hpp"

#include <ucontext.h>

namespace glmsweep::emulator {

void Fiber::switch_to(Fiber& other) {
  if (_setjmp(paused_at_) == 0) _longjmp(other.paused_at_, 1);
}

void Fiber::switch_to_new(void (*entry)(), std::span<std::byte> stack) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = stack.data();
  context.uc_stack.ss_size = stack.size();
  context.uc_link = nullptr;
  makecontext(&context, entry, 0);
  if (_setjmp(paused_at_) == 0) setcontext(&context);
}

}  // namespace glmsweep::emulator
