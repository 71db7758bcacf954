// `glmsweep predict`: apply a run's model to new rows, and score it if they have targets.
#pragma once

#include "host/cli/exit_status.hpp"
#include "host/io/input/new_rows.hpp"

namespace glmsweep::cli {

struct PredictCommand {
  io::FilePath run;
  io::NewRowsRequest input;
  io::FilePath out;
};

ExitStatus run_predict(const PredictCommand& command);

}  // namespace glmsweep::cli
