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
  const auto set_target = [&](const std::string& name) {
    if (name.find(',') != std::string::npos) {
      throw CLI::ValidationError("--target", "several targets are not supported");
    }
    input.target = name;
  };
  auto* target = group.action<std::string>("--target", "COLUMN", set_target, "What to predict");
  const auto set_y = [&](const std::string& file) { input.y = file; };
  group.action<std::string>("--y", "FILE", set_y, "The target, as .npy or a value a line")
      ->excludes(target);
  auto* features = group.list("--features", "COLUMNS", input.features, "Use only these columns");
  group.list("--drop", "COLUMNS", input.drop, "Leave these columns out")->excludes(features);
  group.value("--weights", "COLUMN|FILE", input.weights, "Row weights");
  const auto set_header = [&](const std::string& word) { input.header = word == "yes"; };
  group.action<std::string>("--header", "yes|no", set_header, "First row is names (inferred)")
      ->check(one_of({"yes", "no"}));
}

void add_model_options(CLI::App& app, Options& options) {
  Group group(app, "Model");
  const auto set_family = [&](const std::string& name) { options.family = io::family_named(name); };
  group
      .action<std::string>("--family", "gaussian|binomial", set_family,
                           "Binomial if the target has two values, else gaussian")
      ->check(one_of({"gaussian", "binomial"}));
  group.flag("--no-intercept", options.intercept, false, "Fit through the origin");
  group.flag("--no-standardize", options.standardize, false,
             "Penalise coefficients in the data's own units");
}

void add_grid_options(CLI::App& app, FitCommand& fit) {
  Group group(app, "Grid");
  Options& options = fit.options;
  auto* l1_ratio =
      group.list("--l1-ratio", "LIST", options.l1_ratios, "Only 0, ridge, is supported");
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
  const auto set_grid = [&](const std::string& file) { fit.grid = file; };
  group.action<std::string>("--grid", "FILE", set_grid, "A JSON list of paths")
      ->excludes(l1_ratio, lambdas, count, ratio);
}

void add_validation_options(CLI::App& app, FitCommand& fit) {
  Group group(app, "Validation");
  Options& options = fit.options;
  const auto set_folds = [&](const int& count) {
    if (count == 1) throw CLI::ValidationError("--folds", "give 2 or more, or 0 for no validation");
    options.validation = count == 0 ? Validation(NoValidation{}) : Validation(KFold{count});
  };
  auto* folds = group.action<int>("--folds", "K", set_folds, "Shuffled folds; 0 for none (10)");
  folds->transform(whole_from(0));
  auto* fold_ids = group.value("--fold-ids", "COLUMN|FILE", fit.input.fold_ids,
                               "Each row's fold; -1 always trains");
  fold_ids->excludes(folds);
  const auto set_holdout = [&](const double& share) { options.validation = Holdout{share}; };
  group.action<double>("--holdout", "FRACTION", set_holdout, "Validate on one share of the rows")
      ->check(fraction())
      ->excludes(folds, fold_ids);
  group.value("--seed", "N", options.seed, "Seeds the shuffle (0)")
      ->check(number_check("a number from 0 up", [](double x) { return x >= 0; }));
  const auto set_selection = [&](const std::string& word) {
    options.selection = word == "min" ? Selection::min : Selection::one_se;
  };
  group
      .action<std::string>("--select", "min|1se", set_selection,
                           "The best score, or the largest lambda within one se (min)")
      ->check(one_of({"min", "1se"}));
}

void add_solver_options(CLI::App& app, Options& options) {
  Group group(app, "Solver");
  group.value("--tol", "T", options.tolerance, "The certificate that counts as converged (1e-6)")
      ->check(number_check("a number above 0", [](double x) { return x > 0; }));
  group.value("--max-iter", "N", options.max_iterations, "The most passes for a model (10000)")
      ->transform(whole_from(1));
  const auto set_solver = [&](const std::string& word) {
    options.solver = word == "auto" ? Solver::automatic : Solver::gradient_descent;
  };
  group.action<std::string>("--solver", "auto|gd", set_solver, "gd factorises no matrix (auto)")
      ->check(one_of({"auto", "gd"}));
  group.flag("--verify", options.verify, true, "Re-solve some models with the reference solver");
}

void add_machine_options(CLI::App& app, FitCommand& fit) {
  Group group(app, "Machine");
  group.value("--device", "auto|cpu|cuda[:N]", fit.options.device,
              "Only auto falls back to the CPU (auto)");
  group.value("--threads", "N", fit.options.threads, "CPU threads; 0 for OpenMP's default (0)")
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
      (word == "path" ? fit.options.keep_path : fit.options.keep_folds) = true;
    }
  };
  group.action<Words>("--keep", "path,folds", set_keep, "Also save every point's or fold's models")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(one_of({"path", "folds"}));
}

void check_combinations(const FitCommand& fit) {
  if (fit.input.target.empty() && fit.input.y.empty()) throw CLI::RequiredError("--target or --y");
  if (fit.options.selection == Selection::one_se &&
      !std::holds_alternative<KFold>(fit.options.validation)) {
    throw CLI::ValidationError("--select 1se",
                               "it needs several folds, not --holdout or --folds 0");
  }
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
  CLI::App& fit_app = *app.add_subcommand("fit", "Fit a grid of models and write a run folder");
  add_data_options(fit_app, fit.input);
  add_model_options(fit_app, fit.options);
  add_grid_options(fit_app, fit);
  add_validation_options(fit_app, fit);
  add_solver_options(fit_app, fit.options);
  add_machine_options(fit_app, fit);
  add_output_options(fit_app, fit);
  const CLI::App* devices_app =
      app.add_subcommand("devices", "List the CPU, its BLAS and the GPUs");

  try {
    app.parse(argc, argv);
    if (devices_app->parsed()) return DevicesCommand{};
    if (!fit_app.parsed()) throw CLI::RequiredError("a command, fit or devices,");
    check_combinations(fit);
    return fit;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::done : ExitStatus::bad_input;
  }
}

}  // namespace glmsweep::cli
