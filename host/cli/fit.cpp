#include "host/cli/fit.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <utility>

#include "glmsweep/glmsweep.hpp"
#include "host/cli/progress.hpp"
#include "host/cli/summary.hpp"
#include "host/io/grid.hpp"
#include "host/io/run_folder.hpp"

namespace glmsweep::cli {
namespace {

Options options_with_grid(const FitCommand& command) {
  Options options = command.options;
  if (command.grid.empty()) return options;
  io::Grid grid = io::read_grid(command.grid);
  options.paths = std::move(grid.paths);
  if (!options.family) options.family = grid.family;
  return options;
}

Result sweep_with_progress(const io::Input& input, Options options, bool quiet) {
  ProgressDisplay display;
  if (!quiet) options.progress = [&](const Progress& progress) { display.show(progress); };
  return sweep(Dataset(input.x.view, input.y.view, input.weights.view), options);
}

}  // namespace

ExitStatus run_fit(const FitCommand& command) {
  Options options = options_with_grid(command);
  io::check_run_folder(command.out, options);

  const auto start = std::chrono::steady_clock::now();
  io::Input input = io::read_input(command.input);
  const std::chrono::duration<double> reading = std::chrono::steady_clock::now() - start;
  if (!input.fold_ids.empty()) options.validation = FoldIds{std::move(input.fold_ids)};

  const Result result = sweep_with_progress(input, options, command.quiet);
  const io::Run run{command.input, input.schema, options, result, reading.count()};
  io::write_run_folder(command.out, run);

  fmt::print("{}", summary(run, input.format, command.out));
  std::fflush(stdout);  // So that the warnings come last in a log of both streams.
  for (const std::string& warning : result.warnings) fmt::print(stderr, "warning: {}\n", warning);
  const bool verified = !result.verification || result.verification->passed;
  return result.model.converged && verified ? ExitStatus::done : ExitStatus::not_certified;
}

}  // namespace glmsweep::cli
