// Shows a sweep's progress on standard error.
#pragma once

#include <chrono>

#include "glmsweep/options.hpp"

namespace glmsweep::cli {

/// On a terminal, a bar that is erased on destruction. Elsewhere, a line for each quarter.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  void show(const Progress& progress);

 private:
  bool on_terminal_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  /// The percent or quarter that was last shown.
  Index last_step_ = -1;
};

}  // namespace glmsweep::cli
