// The commands of glmsweep: what the command line asks of each, and how each is run.
#pragma once

#include <variant>

#include "host/cli/launch.hpp"
#include "host/io/input/new_rows.hpp"
#include "host/io/run/kept_point.hpp"

namespace glmsweep::cli {

/// Scripts depend on these numbers.
enum class ExitStatus {
  done = 0,
  machine_failure = 1,
  bad_input = 2,
  /// The chosen model did not converge, or verification disagreed. The run is still written.
  not_certified = 3,
};

struct FitCommand {
  io::InputRequest input;
  /// The options from the command line. The grid file and the input add to them later.
  Options options;
  /// The family parameters that were given, with the family that each one needs.
  std::map<std::string, Family> parameter_options;
  /// Empty without --grid.
  io::FilePath grid;
  io::FilePath out;
  bool quiet = false;
};

struct PredictCommand {
  io::FilePath run;
  io::NewRowsRequest input;
  io::PointRequest point;
  /// "-" for standard output.
  io::FilePath out;
};

struct DevicesCommand {};

/// An ExitStatus means that there is nothing left to run: the help or the version was printed.
using Command = std::variant<ExitStatus, FitCommand, PredictCommand, DevicesCommand>;

/// Throws InputError.
Command parse_arguments(int argc, const char* const* argv);

ExitStatus run_fit(const FitCommand& command, Launch& launch);
ExitStatus run_predict(const PredictCommand& command);

}  // namespace glmsweep::cli
