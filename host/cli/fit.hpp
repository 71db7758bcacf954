// `glmsweep fit`: read, sweep, write the run folder and print its summary.
#pragma once

#include "glmsweep/options.hpp"
#include "host/cli/exit_status.hpp"
#include "host/cli/launch.hpp"
#include "host/io/input/input.hpp"

namespace glmsweep::cli {

struct FitCommand {
  io::InputRequest input;
  /// All but what the grid file and the input will add.
  Options options;
  /// Empty without --grid.
  io::FilePath grid;
  io::FilePath out;
  bool quiet = false;
};

ExitStatus run_fit(const FitCommand& command, Launch& launch);

}  // namespace glmsweep::cli
