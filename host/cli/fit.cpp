#include "host/cli/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <utility>

#include "glmsweep/glmsweep.hpp"
#include "host/cli/progress.hpp"
#include "host/cli/summary.hpp"
#include "host/io/grid.hpp"
#include "host/io/names.hpp"
#include "host/io/run_folder.hpp"
#include "host/io/test_set.hpp"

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

/// Adds a warning to `result` if a score is undefined.
io::TestScore score_test_set(const io::TestSet& test, Result& result) {
  const Dataset data(test.x.view, test.y.view, test.weights.view);
  std::vector<double> scores = result.model.score(data, result.metric);
  const auto undefined = std::ranges::count_if(scores, [](double x) { return std::isnan(x); });
  if (undefined > 0) {
    result.warnings.push_back(fmt::format(
        "{} is undefined on the test rows{}; r2 and auc need a target that varies",
        io::name_of(result.metric),
        scores.size() > 1 ? fmt::format(" for {} of {} targets, which the mean leaves out",
                                        undefined, scores.size())
                          : ""));
  }
  return {test.x.view.rows(), test.weights.view.rows() > 0, std::move(scores)};
}

/// A small gradient with a large error means that the objective is nearly flat in some direction.
void advise_on_verification(const Options& options, Result& result) {
  const auto& check = result.verification;
  if (!check || check->passed || !result.model.converged ||
      !(check->kkt <= options.tolerance_in_use())) {
    return;
  }
  result.warnings.push_back(fmt::format(
      "--verify failed although the recomputed kkt meets the tolerance: the data hardly "
      "determines some direction of the coefficients; run again with a --tol well below {:.2g}{}",
      check->kkt, options.precision == Precision::float32 ? ", and --precision double" : ""));
}

}  // namespace

ExitStatus run_fit(const FitCommand& command) {
  Options options = options_with_grid(command);
  io::check_run_folder(command.out, options, std::ssize(command.input.targets));

  const auto start = std::chrono::steady_clock::now();
  io::Input input = io::read_input(command.input);
  std::optional<io::TestSet> test;
  if (!command.input.test.empty()) test = io::read_test_set(command.input, input, options.family);
  const std::chrono::duration<double> reading = std::chrono::steady_clock::now() - start;
  // Only now is it known how many targets --y holds, and so which files the run will have.
  io::check_run_folder(command.out, options, std::ssize(input.schema.targets));
  if (!input.fold_ids.empty()) options.validation = FoldIds{std::move(input.fold_ids)};
  options.groups = std::move(input.groups);
  options.penalty_factors = std::move(input.penalty_factors);

  Result result = sweep_with_progress(input, options, command.quiet);
  result.warnings.insert(result.warnings.begin(), input.warnings.begin(), input.warnings.end());
  advise_on_verification(options, result);
  io::Run run{command.input, input.schema, options, result, reading.count()};
  if (test) run.test = score_test_set(*test, result);
  io::write_run_folder(command.out, run);

  fmt::print("{}", summary(run, input.format, command.out));
  std::fflush(stdout);  // So that the warnings come last in a log of both streams.
  for (const std::string& warning : result.warnings) fmt::print(stderr, "warning: {}\n", warning);
  const bool verified = !result.verification || result.verification->passed;
  return result.model.converged && verified ? ExitStatus::done : ExitStatus::not_certified;
}

}  // namespace glmsweep::cli
