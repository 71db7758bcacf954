#include "host/cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace glmsweep::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";
constexpr Index kBarWidth = 30;

}  // namespace

ProgressDisplay::ProgressDisplay() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressDisplay::~ProgressDisplay() {
  if (on_terminal_ && last_step_ >= 0) std::fputs(kEraseLine, stderr);
}

void ProgressDisplay::show(const Progress& progress) {
  if (progress.models == 0) return;
  const Index step = (on_terminal_ ? 100 : 4) * progress.models_done / progress.models;
  if (step <= last_step_) return;
  last_step_ = step;

  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  const std::string count = fmt::format("{} of {} models, {:.1f} s", progress.models_done,
                                        progress.models, elapsed.count());
  const std::string bar(static_cast<std::size_t>(kBarWidth * step / 100), '#');
  const std::string line = on_terminal_
                               ? fmt::format("{}[{:<{}}] {}", kEraseLine, bar, kBarWidth, count)
                               : fmt::format("fitted {}\n", count);
  // fmt::print throws if the write fails, and a lost progress line must not end the sweep.
  std::fputs(line.c_str(), stderr);
}

}  // namespace glmsweep::cli
