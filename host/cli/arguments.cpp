#include "host/cli/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <limits>

#include "glmsweep/glmsweep.hpp"
#include "host/io/cell.hpp"
#include "host/io/names.hpp"

namespace glmsweep::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  glmsweep fit houses.csv --target price --out run
  glmsweep fit spam.csv --target 58 --select 1se --verify --out run
  glmsweep fit curve.csv --target y --degree 1,2,3 --lambdas 0,0.01,1 --out run
  glmsweep fit genes.csv --target risk --l1-ratio 0.5,1 --penalty-factors age=0 --out run
  glmsweep fit train.csv --target digit --family multinomial --test test.csv --out run
  glmsweep fit visits.csv --target ill --groups patient --repeats 5 --metric auc --out run
  glmsweep fit sales.csv --target north,south --time-series --keep predictions --out run
  glmsweep fit X.npy --y voxels.npy --loo --out run
  glmsweep fit X.npy --y y.npy --fold-ids folds.npy --grid grid.json --out run

Exit status: 0 done; 1 the machine or device failed; 2 bad usage or input;
3 the chosen model did not converge or --verify disagreed (the run is written).)";

using Words = std::vector<std::string>;

// CLI11's own range checks let NaN through.
CLI::Validator number_check(const std::string& expected,
                            const std::function<bool(double)>& accept) {
  return {[=](const std::string& text) {
            const auto number = io::parse_number(text);
            return number && accept(*number)
                       ? ""
                       : fmt::format("{} is not {}", io::quote(text), expected);
          },
          ""};
}

// Rewrites the number too, because CLI11 would read 010 as octal and refuse 1e4.
CLI::Validator whole_from(int least) {
  return {[=](std::string& text) {
            constexpr int kMost = std::numeric_limits<int>::max();
            const auto number = io::parse_number(text);
            if (!number || !io::is_whole(*number) || *number < least || *number > kMost) {
              return fmt::format("{} is not a whole number from {} to {}", io::quote(text), least,
                                 kMost);
            }
            text = std::to_string(static_cast<int>(*number));
            return std::string();
          },
          ""};
}

CLI::Validator fraction() {
  return number_check("a number between 0 and 1", [](double x) { return x > 0 && x < 1; });
}

CLI::Validator one_of(const Words& words) {
  return {[=](const std::string& text) {
            if (std::find(words.begin(), words.end(), text) != words.end()) return std::string();
            return fmt::format("{} is not supported; use {}", io::quote(text),
                               fmt::join(words, " or "));
          },
          ""};
}

// An unset shell variable must not pass for an option that was left out.
CLI::Validator not_empty() {
  return {[](const std::string& text) { return text.empty() ? "the value is empty" : ""; }, ""};
}

/// Declares options under one heading of the help.
class Group {
 public:
  Group(CLI::App& app, std::string heading) : app_(app), heading_(std::move(heading)) {}

  template <class T>
  CLI::Option* value(const char* name, const char* type, T& variable, const char* help) {
    return finish(app_.add_option(name, variable, help), type);
  }

  /// Comma-separated. It takes one argument, so that DATA may follow it.
  template <class T>
  CLI::Option* list(const char* name, const char* type, std::vector<T>& values, const char* help) {
    return value(name, type, values, help)->delimiter(',')->allow_extra_args(false);
  }

  template <class T>
  CLI::Option* action(const char* name, const char* type, const std::function<void(const T&)>& act,
                      const char* help) {
    return finish(app_.add_option_function<T>(name, act, help), type);
  }

  CLI::Option* file(const char* name, io::FilePath& path, const char* help) {
    const auto set = [&path](const std::string& text) { path = text; };
    return action<std::string>(name, "FILE", set, help);
  }

  CLI::Option* flag(const char* name, bool& variable, bool when_given, const char* help) {
    const auto set = [&variable, when_given] { variable = when_given; };
    return app_.add_flag_callback(name, set, help)->group(heading_);
  }

 private:
  CLI::Option* finish(CLI::Option* option, const char* type) {
    return option->group(heading_)->type_name(type)->check(not_empty());
  }

  CLI::App& app_;
  std::string heading_;
};

void add_data_options(CLI::App& app, io::InputRequest& input) {
  Group group(app, "Data (a column is a name, or a number from 1)");
  const auto set_data = [&](const std::string& file) { input.data = file; };
  app.add_option_function<std::string>("DATA", set_data, "A delimited text table or a .npy matrix")
      ->type_name("FILE")
      ->required();
  auto* target = group.list("--target", "COLUMNS", input.targets, "What to predict");
  group.file("--y", input.y, "The targets, a column each, as .npy or text")->excludes(target);
  auto* features = group.list("--features", "COLUMNS", input.features, "Use only these columns");
  group.list("--drop", "COLUMNS", input.drop, "Leave these columns out")->excludes(features);
  group.value("--weights", "COLUMN|FILE", input.weights, "Row weights");
  const auto set_header = [&](const std::string& word) { input.header = word == "yes"; };
  group.action<std::string>("--header", "yes|no", set_header, "First row is names (inferred)")
      ->check(one_of({"yes", "no"}));
  auto* test = group.file("--test", input.test, "Score the chosen model on these rows");
  group.file("--test-y", input.test_y, "Their targets, if they are not in that file")->needs(test);
}

void add_model_options(CLI::App& app, FitCommand& fit) {
  Group group(app, "Model");
  Options& options = fit.options;
  const auto set_family = [&](const std::string& name) { options.family = io::family_named(name); };
  group
      .action<std::string>("--family", "gaussian|binomial|multinomial", set_family,
                           "Binomial if the target has two values, else gaussian")
      ->check(one_of(Words(io::kFamilyNames.begin(), io::kFamilyNames.end())));
  group.flag("--no-intercept", options.intercept, false, "Fit through the origin");
  group.flag("--no-standardize", options.standardize, false,
             "Penalise coefficients in the data's own units");
  group.value("--penalty-factors", "FILE|COLUMN=F,...", fit.input.penalty_factors,
              "Multiply features' penalties; 0 is none (1)");
}

void add_grid_options(CLI::App& app, FitCommand& fit) {
  Group group(app, "Grid");
  Options& options = fit.options;
  auto* l1_ratio =
      group.list("--l1-ratio", "LIST", options.l1_ratios, "0 is ridge, 1 the lasso (0)");
  l1_ratio->check(number_check("a number from 0 to 1", [](double x) { return x >= 0 && x <= 1; }));
  group.list("--degree", "LIST", options.degrees, "Polynomial degrees (1)")
      ->transform(whole_from(1));
  auto* lambdas =
      group.list("--lambdas", "LIST", options.lambdas, "Penalties; 0 is none (automatic)");
  lambdas->check(number_check("a number from 0 up", [](double x) { return x >= 0; }));
  auto* count =
      group.value("--n-lambdas", "N", options.n_lambdas, "Length of the automatic list (100)");
  count->transform(whole_from(1))->excludes(lambdas);
  const auto set_ratio = [&](const double& value) { options.lambda_min_ratio = value; };
  auto* ratio = group.action<double>("--lambda-min-ratio", "R", set_ratio,
                                     "Its smallest value over its largest");
  ratio->check(fraction())->excludes(lambdas);
  group.file("--grid", fit.grid, "A JSON list of paths")->excludes(l1_ratio, lambdas, count, ratio);
}

/// The options that make up Options::validation between them.
struct ValidationFlags {
  int folds = KFold{}.folds;
  /// 0 without --holdout.
  double holdout = 0;
  bool time_series = false;
  bool loo = false;
};

void add_validation_options(CLI::App& app, FitCommand& fit, ValidationFlags& flags) {
  Group group(app, "Validation");
  Options& options = fit.options;
  auto* folds = group.value("--folds", "K", flags.folds, "Shuffled folds; 0 for none (10)");
  folds->transform(whole_from(0));
  auto* fold_ids = group.value("--fold-ids", "COLUMN|FILE", fit.input.fold_ids,
                               "Each row's fold; -1 always trains");
  fold_ids->excludes(folds);
  auto* holdout =
      group.value("--holdout", "FRACTION", flags.holdout, "Validate on one share of the rows");
  holdout->check(fraction())->excludes(folds, fold_ids);
  auto* time_series = group.flag("--time-series", flags.time_series, true,
                                 "Each of the --folds trains on the rows before it");
  time_series->excludes(fold_ids, holdout);
  auto* loo = group.flag("--loo", flags.loo, true, "Leave each row out in turn");
  loo->excludes(folds, fold_ids, holdout, time_series);
  group.value("--groups", "COLUMN|FILE", fit.input.groups, "Hold a group's rows out together")
      ->excludes(fold_ids, time_series, loo);
  group.value("--repeats", "R", options.repeats, "Average over this many shuffles (1)")
      ->transform(whole_from(1));
  group.value("--seed", "N", options.seed, "Seeds the shuffle (0)")
      ->check(number_check("a number from 0 up", [](double x) { return x >= 0; }));
  const auto set_metric = [&](const std::string& name) { options.metric = io::metric_named(name); };
  group
      .action<std::string>("--metric", "mse|mae|r2|logloss|error|auc", set_metric,
                           "The score (mse for gaussian, else logloss)")
      ->check(one_of(Words(io::kMetricNames.begin(), io::kMetricNames.end())));
  const auto set_selection = [&](const std::string& word) {
    options.selection = word == "min" ? Selection::min : Selection::one_se;
  };
  group
      .action<std::string>("--select", "min|1se", set_selection,
                           "The best score, or the largest lambda within one se (min)")
      ->check(one_of({"min", "1se"}));
  group.flag("--select-shared", options.select_shared, true, "Choose one point for all targets");
}

void add_solver_options(CLI::App& app, Options& options) {
  Group group(app, "Solver");
  const auto set_tolerance = [&](const double& value) { options.tolerance = value; };
  group
      .action<double>("--tol", "T", set_tolerance,
                      "The kkt that counts as converged (1e-6; single 1e-4)")
      ->check(number_check("a number above 0", [](double x) { return x > 0; }));
  group.value("--max-iter", "N", options.max_iterations, "The most passes for a model (10000)")
      ->transform(whole_from(1));
  const auto set_solver = [&](const std::string& word) {
    options.solver = word == "auto" ? Solver::automatic : Solver::gradient_descent;
  };
  group.action<std::string>("--solver", "auto|gd", set_solver, "gd factorises no matrix (auto)")
      ->check(one_of({"auto", "gd"}));
  const auto set_precision = [&](const std::string& word) {
    options.precision = word == "double" ? Precision::float64 : Precision::float32;
  };
  group
      .action<std::string>("--precision", "double|single", set_precision,
                           "single multiplies in float32 (double)")
      ->check(one_of({"double", "single"}));
  group.flag("--verify", options.verify, true, "Re-solve some models with the reference solver");
}

void add_machine_options(CLI::App& app, FitCommand& fit) {
  Group group(app, "Machine");
  group.value("--device", "auto|cpu|cuda[:N]", fit.options.device,
              "Only auto falls back to the CPU (auto)");
  group
      .value("--threads", "N", fit.options.threads,
             "CPU threads; 0 for OpenMP's default, or 1 in a small job (0)")
      ->transform(whole_from(0));
  group.flag("--quiet", fit.quiet, true, "Show no progress");
}

void add_output_options(CLI::App& app, FitCommand& fit) {
  Group group(app, "Output");
  const auto set_out = [&](const std::string& folder) { fit.out = folder; };
  group
      .action<std::string>("--out", "DIR", set_out, "The run folder: new, empty or an earlier run")
      ->required();
  const auto set_keep = [&](const Words& words) {
    for (const std::string& word : words) {
      if (word == "path") fit.options.keep_path = true;
      if (word == "folds") fit.options.keep_folds = true;
      if (word == "predictions") fit.options.keep_predictions = true;
    }
  };
  group
      .action<Words>("--keep", "path,folds,predictions", set_keep,
                     "Also save all points, all folds, or out-of-fold predictions")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(one_of({"path", "folds", "predictions"}));
}

Validation validation_of(const ValidationFlags& flags) {
  if (flags.loo) return LeaveOneOut{};
  if (flags.holdout > 0) return Holdout{flags.holdout};
  if (flags.time_series) return TimeSeries{flags.folds};
  return flags.folds == 0 ? Validation(NoValidation{}) : Validation(KFold{flags.folds});
}

void refuse_if(bool contradictory, const std::string& option, const std::string& reason) {
  if (contradictory) throw CLI::ValidationError(option, reason);
}

void check_validation(const FitCommand& fit, const ValidationFlags& flags) {
  const Options& options = fit.options;
  refuse_if(flags.folds == 1, "--folds", "give 2 or more, or 0 for no validation");
  const auto need_validation = [&](bool given, const char* option) {
    refuse_if(given && flags.folds == 0, option, "it needs validation, which --folds 0 turns off");
  };
  need_validation(flags.time_series, "--time-series");
  need_validation(!fit.input.groups.empty(), "--groups");
  need_validation(options.repeats > 1, "--repeats");
  need_validation(options.keep_predictions, "--keep predictions");
  refuse_if(options.repeats > 1 && (flags.loo || flags.time_series || !fit.input.fold_ids.empty()),
            "--repeats",
            "it needs a shuffle, which --loo, --time-series and --fold-ids do not have");
  refuse_if(options.selection == Selection::one_se && (flags.holdout > 0 || flags.folds == 0),
            "--select 1se", "it needs several folds, not --holdout or --folds 0");
}

void check_targets(const FitCommand& fit) {
  const io::InputRequest& input = fit.input;
  if (input.targets.empty() && input.y.empty()) throw CLI::RequiredError("--target or --y");
  refuse_if(!input.y.empty() && !input.test.empty() && input.test_y.empty(), "--test",
            "with --y, it needs --test-y for its targets");
  const Family family = fit.options.family.value_or(Family::gaussian);
  refuse_if(input.targets.size() > 1 && family != Family::gaussian, "--target",
            fmt::format("--family {} takes one column of labels; several targets are for gaussian",
                        io::name_of(family)));
}

}  // namespace

Command parse_arguments(int argc, const char* const* argv) {
  CLI::App app(
      "Fits a grid of regularised linear or logistic models on a GPU or the CPU, and "
      "chooses one\nby cross-validation. See `glmsweep fit --help`.",
      "glmsweep");
  app.set_version_flag("--version", fmt::format("glmsweep {}", version()));
  app.require_subcommand(0, 1);
  app.footer(kExamples);
  app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
    return fmt::format("error: {}\nRun with --help for the options.\n", error.what());
  });

  FitCommand fit;
  ValidationFlags validation;
  CLI::App& fit_app = *app.add_subcommand("fit", "Fit a grid of models and write a run folder");
  add_data_options(fit_app, fit.input);
  add_model_options(fit_app, fit);
  add_grid_options(fit_app, fit);
  add_validation_options(fit_app, fit, validation);
  add_solver_options(fit_app, fit.options);
  add_machine_options(fit_app, fit);
  add_output_options(fit_app, fit);
  const CLI::App* devices_app =
      app.add_subcommand("devices", "List the CPU, its BLAS and the GPUs");

  try {
    app.parse(argc, argv);
    if (devices_app->parsed()) return DevicesCommand{};
    if (!fit_app.parsed()) throw CLI::RequiredError("a command, fit or devices,");
    check_validation(fit, validation);
    check_targets(fit);
    fit.options.validation = validation_of(validation);
    return fit;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::done : ExitStatus::bad_input;
  }
}

}  // namespace glmsweep::cli
