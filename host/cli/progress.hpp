// Shows a sweep's progress on standard error.
#pragma once

#include <chrono>
#include <string>

#include "glmsweep/options.hpp"

namespace glmsweep::cli {

/// On a terminal it draws a bar, which is erased on destruction. Elsewhere it prints a line at each
/// quarter of the work, and one a minute in between.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  void show(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  std::string time_left(const Progress& progress, double seconds);

  bool on_terminal_;
  Clock::time_point start_ = Clock::now();
  /// The quarter that was last shown, and when.
  Index last_quarter_ = -1;
  double last_seconds_ = 0;
  /// The share of the work at its last change, the size of that change, and the time of the end as
  /// it was estimated then.
  double share_ = 0;
  double last_step_ = 0;
  double end_seconds_ = 0;
};

}  // namespace glmsweep::cli
