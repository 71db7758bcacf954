// `glmsweep fit`: read, sweep, write the run folder and print its summary.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <utility>

#include "glmsweep/glmsweep.hpp"
#include "host/base/memory.hpp"
#include "host/base/views.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/interruption.hpp"
#include "host/cli/progress.hpp"
#include "host/cli/terminal.hpp"
#include "host/families/parameter_names.hpp"
#include "host/families/traits.hpp"
#include "host/io/input/grid.hpp"
#include "host/io/report/summary_text.hpp"
#include "host/io/run_folder.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::cli {
namespace {

Options options_with_grid(const FitCommand& command) {
  Options options = command.options;
  if (!command.grid.empty()) {
    io::Grid grid = io::read_grid(command.grid);
    options.paths = std::move(grid.paths);
    if (!options.family) options.family = grid.family;
    if (command.parameter_options.empty()) options.family_parameters = grid.family_parameters;
  }
  for (const auto& [option, family] : command.parameter_options) {
    if (options.family != family)
      throw InputError(fmt::format("{} is only for --family {}", option, name_of(family)));
  }
  if (options.family == detail::family_of_parameter("theta") && !options.family_parameters.theta) {
    throw InputError(
        "--family negative-binomial needs --theta T, where the variance is mean + mean^2 / T");
  }
  return options;
}

Names names_for_warnings(const io::Schema& schema) {
  Names names;
  if (!schema.has_joined_columns()) names.features = schema.feature_names();
  for (std::string& name : names.features) name = io::quote(name);
  for (Index t = 0; t < schema.target_count(); ++t)
    names.targets.push_back(io::quote(schema.targets[t].name));
  for (const std::string& level : schema.targets[0].levels)
    names.labels.push_back(io::quote(level));
  return names;
}

/// Infers the family here, because the library sees text labels as numbers and could fit amounts.
Family family_of_labels(const io::Input& input, std::optional<Family> family) {
  const std::vector<double> classes = io::training_classes(input, family);
  if (classes.size() == 1 ||
      (family && detail::traits_of(*family).max_classes == 2 && classes.size() > 2)) {
    std::vector<std::string> labels;
    for (const double label : classes) labels.push_back(input.schema.class_name(label));
    throw InputError(fmt::format("the target has {}, {}, but {}",
                                 io::counted(std::ssize(labels), "label"), io::quote_some(labels),
                                 labels.size() == 1
                                     ? "a model needs two or more"
                                     : fmt::format("--family {} needs two", name_of(*family))));
  }
  return family.value_or(detail::family_of_classes(classes.size()));
}

void warn_of_a_copy(io::Input& input, Index budget) {
  const MatrixView& x = input.x.view;
  const Index bytes =
      x.is_sparse() ? static_cast<Index>(detail::sparse_bytes(x)) : detail::dense_bytes(x);
  if (budget == 0 || bytes <= budget || input.x.view.storage() == Storage::mapped_file) return;
  input.warnings.push_back(fmt::format(
      "the features were copied into {} of memory, which --memory does not cover; to avoid that, "
      "give just them as a float .npy, with --y",
      detail::describe_bytes(static_cast<double>(bytes))));
}

void move_into_options(io::Input& input, Options& options) {
  if (!input.fold_ids.empty()) options.validation = FoldIds{std::move(input.fold_ids)};
  options.groups = std::move(input.groups);
  options.penalty_factors = std::move(input.penalty_factors);
  options.lower = std::move(input.lower);
  options.upper = std::move(input.upper);
  options.feature_groups = std::move(input.feature_groups);
  options.bands = std::move(input.bands);
  options.class_weights = std::move(input.class_weights);
}

/// Of an io::Input or io::NewRows.
template <class Rows>
Dataset dataset_of(const Rows& rows) {
  return Dataset(rows.x.view, rows.y.view, rows.weights.view, io::views_of(rows.extras));
}

/// Adds its warnings to `input`.
io::NewRows read_validation(const io::InputRequest& request, io::Input& input,
                            std::optional<Family> family) {
  io::NewRows rows = io::read_validation_set(request, input, family);
  if (rows.source.dropped_rows() > 0)
    rows.warnings.push_back("the validation set lost " + io::describe_dropped(rows.source));
  if (!request.weights.empty() && !rows.is_weighted) {
    rows.warnings.emplace_back(
        "the training rows are weighted, but the validation rows are not; to weight them, give "
        "--weights a column that both files have");
  }
  input.warnings.insert(input.warnings.end(), rows.warnings.begin(), rows.warnings.end());
  return rows;
}

/// What has been read, with the options that it completes.
struct Job {
  Options options;
  io::Input input;
  /// The options have views of the first.
  std::optional<io::NewRows> validation;
  std::optional<io::NewRows> test;
  /// The family that was given, or else the one that text labels imply.
  std::optional<Family> family;
  double read_seconds = 0;
};

Job read_job(const FitCommand& command, Launch& launch) {
  Options options = options_with_grid(command);
  const bool is_survival = options.family && detail::traits_of(*options.family).is_survival;
  if (launch.is_first())
    io::check_run_folder(command.out, options, is_survival ? 1 : std::ssize(command.input.targets));
  launch.ranks().meet();

  const auto start = std::chrono::steady_clock::now();
  io::InputRequest request = command.input;
  detail::Collective& ranks = launch.ranks();
  request.array = {options.memory > 0 || ranks.ranks() > 1, ranks.rank(), ranks.ranks(),
                   [&](bool holds) { return ranks.least(holds ? 1 : 0) == 1; }};
  io::Input input = io::read_input(request, options);
  warn_of_a_copy(input, options.memory);
  move_into_options(input, options);
  std::optional<io::NewRows> validation;
  if (!request.validation.empty())
    options.validation_set =
        dataset_of(validation.emplace(read_validation(request, input, options.family)));
  std::optional<io::NewRows> test;
  if (launch.is_first()) {
    if (!request.test.empty()) test = io::read_test_set(request, input, options.family);
    // Only now is it known how many targets --y holds, and so which files the run will have.
    io::check_run_folder(command.out, options, input.schema.target_count());
  }
  const std::chrono::duration<double> reading = std::chrono::steady_clock::now() - start;

  options.keep_traces = options.keep_error = true;
  options.names = names_for_warnings(input.schema);
  options.ranks = launch.communicator();
  options.checkpoint.folder = checkpoint_folder(command.out).string();
  const std::optional<Family> family =
      input.schema.has_text_labels() ? family_of_labels(input, options.family) : options.family;
  return {std::move(options), std::move(input), std::move(validation),
          std::move(test),    family,           reading.count()};
}

Result sweep_with_progress(const FitCommand& command, const Job& job, bool is_first) {
  Options options = job.options;
  options.family = job.family;
  if (is_first && !options.checkpoint.resume && has_checkpoint(command.out)) {
    print_warnings(std::array{fmt::format(
        "starting afresh, although {} holds an unfinished run; --resume goes on with that one",
        options.checkpoint.folder)});
  }
  ProgressDisplay display;
  options.progress = [&](const Progress& progress) {
    if (is_asked_to_stop()) throw Cancelled();
    if (is_first && !command.quiet) display.show(progress);
  };
  catch_stop_signals();
  try {
    return sweep(dataset_of(job.input), options);
  } catch (const InputError& error) {
    throw InputError(job.input.source.with_file_row(error.what()));
  } catch (const Cancelled&) {
    throw Cancelled(has_checkpoint(command.out)
                        ? fmt::format("the finished work is in {}; add --resume to go on",
                                      options.checkpoint.folder)
                        : "no work was finished yet");
  }
}

/// Adds its warnings to `result`.
io::TestScore score_test_set(const io::NewRows& test, Result& result) {
  result.warnings.insert(result.warnings.end(), test.warnings.begin(), test.warnings.end());
  std::vector<double> scores = result.model.score(dataset_of(test), result.metric);
  const auto undefined = std::ranges::count_if(scores, [](double x) { return std::isnan(x); });
  if (undefined > 0) {
    const char* cause = detail::traits_of(result.metric).undefined_for;
    result.warnings.push_back(fmt::format(
        "{} is undefined on the test rows{}, since they have only {}", name_of(result.metric),
        scores.size() > 1 ? fmt::format(" for {} of {} targets, which the mean leaves out",
                                        undefined, scores.size())
                          : "",
        cause != nullptr ? cause : "predictions that overflow"));
  }
  io::TestScore score{test.source.rows, test.source.dropped_rows(), test.is_weighted,
                      std::move(scores)};
  const auto mean = [&](Metric metric) {
    return io::mean_of_defined(result.model.score(dataset_of(test), metric));
  };
  for (const OtherScores& other : result.other_scores) score.others.push_back(mean(other.metric));
  if (!result.model.classes.empty()) score.accuracy = 1 - mean(Metric::error);
  return score;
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

void write_and_print(const FitCommand& command, const Job& job, Result& result) {
  const io::Input& input = job.input;
  result.warnings.insert(result.warnings.begin(), input.warnings.begin(), input.warnings.end());
  advise_on_verification(job.options, result);
  io::Run run{command.input, input.schema, input.source, job.options, result, job.read_seconds};
  // Every rank has a view of all rows, even where the ranks divided them.
  const Dataset data = dataset_of(input);
  run.data = &data;
  std::optional<Dataset> test_data;
  if (job.test) {
    run.test = score_test_set(*job.test, result);
    run.test_data = &test_data.emplace(dataset_of(*job.test));
  }
  io::write_run_folder(command.out, io::run_files(run));
  remove_checkpoint(command.out);

  fmt::print("{}", io::summary_text(run));
  print_summary(stdout,
                {{{"written to", fmt::format("{}; the pictures are in {}", command.out.string(),
                                             (command.out / "report.html").string())}}});
  print_warnings(result.warnings);
}

}  // namespace

ExitStatus run_fit(const FitCommand& command, Launch& launch) {
  Job job;
  launch.ranks().run([&] { job = read_job(command, launch); });
  Result result = sweep_with_progress(command, job, launch.is_first());
  launch.ranks().run([&] {
    if (launch.is_first()) write_and_print(command, job, result);
  });
  const bool verified = !result.verification || result.verification->passed;
  return result.model.converged && verified ? ExitStatus::done : ExitStatus::not_certified;
}

}  // namespace glmsweep::cli
