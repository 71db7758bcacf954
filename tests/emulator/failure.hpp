// How the emulator reports a bug in the program that it runs.
#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

namespace glmsweep::emulator {

// Prints the message and a backtrace, and aborts: an exception could not leave a fiber or a signal
// handler, and the program could swallow it.
[[noreturn]] void abort_with(const std::string& message);

template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Arguments...> format,
                                                 Arguments&&... arguments) {
  abort_with(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace glmsweep::emulator
