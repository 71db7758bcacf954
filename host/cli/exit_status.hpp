// The exit statuses of the command. Scripts depend on these numbers.
#pragma once

namespace glmsweep::cli {

enum class ExitStatus {
  done = 0,
  machine_failure = 1,
  bad_input = 2,
  /// The chosen model did not converge, or verification disagreed. The run is still written.
  not_certified = 3,
};

}  // namespace glmsweep::cli
