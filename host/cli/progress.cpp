#include "host/cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace glmsweep::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";
constexpr Index kBarWidth = 20;

std::string describe_duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

ProgressDisplay::ProgressDisplay() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressDisplay::~ProgressDisplay() {
  if (on_terminal_ && last_quarter_ >= 0) std::fputs(kEraseLine, stderr);
}

// Models finish in batches, so the estimate is renewed by a batch and counts down between them. If
// the next batch is overdue, it is taken to finish now.
std::string ProgressDisplay::time_left(const Progress& progress, double seconds) {
  const double share = progress.share_of_work;
  if (share == 0 || progress.models_done == progress.models) return {};
  // So early, the time is mostly that of setting up, which says nothing about the rest.
  if (share < 0.01 && seconds < 10) return {};
  if (share > share_) {
    last_step_ = share - std::exchange(share_, share);
    end_seconds_ = seconds / share;
  }
  const double end = std::max(end_seconds_, seconds / (share_ + last_step_));
  return fmt::format(", about {} left", describe_duration(std::max(end - seconds, 1.0)));
}

void ProgressDisplay::show(const Progress& progress) {
  if (progress.models == 0) return;
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  const std::string left = time_left(progress, seconds);
  const Index quarter = 4 * progress.models_done / progress.models;
  if (quarter <= last_quarter_ && seconds - last_seconds_ < (on_terminal_ ? 0.1 : 60)) return;
  last_quarter_ = quarter;
  last_seconds_ = seconds;

  const std::string count = fmt::format("{} of {} models, {}{}", progress.models_done,
                                        progress.models, describe_duration(seconds), left);
  const std::string bar(kBarWidth * progress.models_done / progress.models, '#');
  const std::string line = on_terminal_
                               ? fmt::format("{}[{:<{}}] {}", kEraseLine, bar, kBarWidth, count)
                               : fmt::format("fitted {}\n", count);
  // fmt::print throws if the write fails, and a lost progress line must not end the sweep.
  std::fputs(line.c_str(), stderr);
}

}  // namespace glmsweep::cli
