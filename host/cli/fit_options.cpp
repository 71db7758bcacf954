#include "host/cli/fit_options.hpp"

#include "host/cli/input_options.hpp"
#include "host/families/parameter_names.hpp"
#include "host/families/traits.hpp"

namespace glmsweep::cli {
namespace {

void add_data_options(CLI::App& app, io::InputRequest& input) {
  Group group(app, "Data (a column is a name, or a number from 1)");
  group
      .positional(
          "DATA", input.data,
          "A text table, .npy, or sparse: .npz, Matrix Market or LIBSVM; - for standard input")
      ->transform(dash_as_input());
  auto* target = group.list("--target", "COLUMNS", input.targets,
                            "What to predict; for cox, the time and then the event");
  group.file("--y", input.y, "The targets, a column each, as .npy or text")->excludes(target);
  auto* features = group.list("--features", "COLUMNS", input.features, "Use only these columns");
  group.list("--drop", "COLUMNS", input.drop, "Leave these columns out")->excludes(features);
  group.list("--categorical", "COLUMNS", input.categorical,
             "Make indicators of these features, whatever they hold");
  group.file("--feature-names", input.feature_names, "A name a line, for data with no header");
  group.value_or_file("--weights", "COLUMN|FILE", input.weights, "Row weights");
  add_extras(group, "--", input.extras,
             {"Is added to the linear predictor", "Its logarithm is added to the linear predictor",
              "For cox: each stratum has its own baseline hazard"});
  auto* test = group.file("--test", input.test, "Score the chosen model on these rows");
  group.file("--test-y", input.test_y, "Their targets, if they are not in that file")->needs(test);
  for (CLI::Option* option : add_extras(group, "--test-", input.test_extras, kNewExtraHelps))
    option->needs(test);
}

void add_model_options(CLI::App& app, FitCommand& fit) {
  Group group(app, "Model");
  Options& options = fit.options;
  group.choice<Family>("--family", kFamilyNames, options.family,
                       "Two values are binomial, other text multinomial, the rest gaussian");
  FamilyParameters& parameters = options.family_parameters;
  group
      .value("--tweedie-power", "P", parameters.tweedie_power,
             "The variance is the mean to this power (1.5)")
      ->check(number_check("a number from 1 to 2", [](double x) { return x >= 1 && x <= 2; }));
  group
      .value("--theta", "T", parameters.theta,
             "The negative binomial's variance is mean + mean^2 / T")
      ->check(above_zero());
  group.choice<Ties>("--ties", kTiesNames, parameters.ties,
                     "For cox: events at the same time (efron)");
  group.value("--class-weight", "balanced|LABEL=W,...", fit.input.class_weight,
              "Multiply each class's row weights in training (1)");
  group.flag("--no-intercept", options.intercept, false, "Fit through the origin");
}

void add_penalty_options(CLI::App& app, FitCommand& fit) {
  Group group(app, "Penalty and bounds");
  Options& options = fit.options;
  group.flag("--no-standardize", options.standardize, false,
             "Penalise coefficients in the data's own units");
  group.value_or_file("--penalty-factors", "FILE|COLUMN=F,...", fit.input.penalty_factors,
                      "Multiply features' penalties; 0 is none (1)");
  auto* lower = group.value_or_file("--lower", "V|FILE|COLUMN=V,...", fit.input.lower,
                                    "The least that coefficients may be, in the data's units");
  group.value_or_file("--upper", "V|FILE|COLUMN=V,...", fit.input.upper,
                      "The most that they may be");
  group.flag("--positive", fit.input.lower, "0", "The same as --lower 0")->excludes(lower);
  group.value_or_file("--feature-groups", "FILE|categories", fit.input.feature_groups,
                      "With an --l1-ratio above 0, select whole groups of features");
  group.flag("--group-classes", options.group_classes, true,
             "Select a feature for all multinomial classes or for none");
  auto* bands = group.file("--bands", fit.input.bands, "A band for each feature, for banded ridge");
  group.value("--band-samples", "N", options.band_samples, "The sets of band weights to try (30)")
      ->transform(whole_from(1))
      ->needs(bands);
}

/// Each item is a degree, or a range such as 1-10.
std::vector<int> expand_degrees(const Words& items) {
  // The engine refuses a degree that is too high. This only keeps a slip from filling the memory.
  constexpr int kHighest = 100'000;
  std::vector<int> degrees;
  for (const std::string& item : items) {
    const std::size_t dash = item.find('-', 1);
    const double first = io::parse_number(item.substr(0, dash)).value_or(0);
    const double last =
        dash == std::string::npos ? first : io::parse_number(item.substr(dash + 1)).value_or(0);
    if (!io::is_whole(first) || !io::is_whole(last) || first < 1 || last < first ||
        last > kHighest) {
      throw CLI::ValidationError(
          "--degree",
          io::quote(item) + " is not a degree such as 2, or a rising range such as 1-10");
    }
    for (auto degree = static_cast<int>(first); degree <= last; ++degree) degrees.push_back(degree);
  }
  return degrees;
}

void add_grid_options(CLI::App& app, FitCommand& fit) {
  Group group(app, "Grid");
  Options& options = fit.options;
  auto* l1_ratio =
      group.list("--l1-ratio", "LIST", options.l1_ratios, "0 is ridge, 1 the lasso (0)");
  l1_ratio->check(number_check("a number from 0 to 1", [](double x) { return x >= 0 && x <= 1; }));
  const auto set_degrees = [&](const Words& items) { options.degrees = expand_degrees(items); };
  group
      .action<Words>("--degree", "LIST", set_degrees, "Polynomial degrees, such as 2 or 1-3,5 (1)")
      ->delimiter(',')
      ->allow_extra_args(false);
  auto* lambdas =
      group.list("--lambdas", "LIST", options.lambdas, "Penalties; 0 is none (automatic)");
  lambdas->check(from_zero());
  auto* count =
      group.value("--n-lambdas", "N", options.n_lambdas, "Length of the automatic list (100)");
  count->transform(whole_from(1))->excludes(lambdas);
  auto* ratio = group.value("--lambda-min-ratio", "R", options.lambda_min_ratio,
                            "Its smallest value over its largest");
  ratio->check(fraction())->excludes(lambdas);
  group.file("--grid", fit.grid, "A JSON list of paths")->excludes(l1_ratio, lambdas, count, ratio);
}

void add_validation_options(CLI::App& app, FitCommand& fit, ValidationFlags& flags) {
  Group group(app, "Validation");
  Options& options = fit.options;
  auto* folds = group.value("--folds", "K", flags.folds, "Shuffled folds; 0 for none (10)");
  folds->transform(whole_from(0));
  auto* fold_ids = group.value_or_file("--fold-ids", "COLUMN|FILE", fit.input.fold_ids,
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
  auto* fixed = group.file("--validation", fit.input.validation,
                           "Fit each point once, to DATA, and score it on these rows");
  fixed->excludes(folds, fold_ids, holdout, time_series, loo);
  group
      .file("--validation-y", fit.input.validation_y, "Their targets, if they are not in that file")
      ->needs(fixed);
  for (CLI::Option* option :
       add_extras(group, "--validation-", fit.input.validation_extras, kNewExtraHelps))
    option->needs(fixed);
  group.value_or_file("--groups", "COLUMN|FILE", fit.input.groups,
                      "Keep a group's rows together in folds and resamples");
  group.value("--repeats", "R", options.repeats, "Average over this many shuffles (1)")
      ->transform(whole_from(1));
  group.value("--seed", "N", options.seed, "Seeds all shuffles and resamples (0)")
      ->check(from_zero());
  const auto set_list = [&](const std::string& names) {
    try {
      set_metrics(options, names);
    } catch (const InputError& error) {
      throw CLI::ValidationError("--metric", error.what());
    }
  };
  group.action<std::string>("--metric", "LIST", set_list,
                            "Scores, of which the first chooses (mse, logloss or deviance).\n"
                            "Amounts: mse, mae, r2, correlation, and deviance unless gaussian\n"
                            "Classes: logloss, error, balanced-error, auc, average-precision,\n"
                            "and top5-error with any number for 5. Cox: deviance, cindex");
  group.choice<Selection>("--select", kSelectionNames, options.selection,
                          "The best score; or, within one se of it, the largest lambda\n"
                          "on its path, or the lowest degree and largest lambda (min)");
  group.flag("--select-shared", options.select_shared, true, "Choose one point for all targets");
}

void add_resampling_options(CLI::App& app, Options& options) {
  Group group(app, "Resampling and inference");
  const auto count = [&](const char* name, const char* type, int& variable, const char* help) {
    return group.value(name, type, variable, help)->transform(whole_from(0));
  };
  count("--permutations", "N", options.permutations, "Test the best score against N shuffles of y");
  auto* stability = count("--stability", "N", options.stability,
                          "Count how often N half-samples select each term");
  group
      .value("--stability-threshold", "P", options.stability_threshold,
             "The share of them that makes a term stable (0.75)")
      ->needs(stability);
  count("--bootstrap", "N", options.bootstrap, "Intervals from the chosen point on N resamples");
  count("--nested", "K", options.nested, "Score the whole search on K outer folds");
  const auto set_kind = [&](const std::string& word) {
    options.standard_errors = *value_named<StandardErrors>(kStandardErrorNames, word);
  };
  group
      .action<std::string>(kStandardErrorsOption, "[classical|robust]", set_kind,
                           "Tests, intervals, AIC and BIC of a fit at lambda 0 (classical)")
      ->check(one_of({"classical", "robust"}));
  group.value("--confidence", "P", options.confidence, "The coverage of the intervals (0.95)");
}

void add_solver_options(CLI::App& app, Options& options) {
  Group group(app, "Solver");
  group
      .value("--tol", "T", options.tolerance,
             "The kkt that counts as converged (1e-6; single 1e-4)")
      ->check(above_zero());
  group.value("--max-iter", "N", options.max_iterations, "The most passes for a model (10000)")
      ->transform(whole_from(1));
  group.choice<Solver>("--solver", kSolverNames, options.solver, "gd factorises no matrix (auto)");
  group.choice<Precision>("--precision", kPrecisionNames, options.precision,
                          "single multiplies in float32 (double)");
  group.flag("--verify", options.verify, true, "Re-solve some models with the reference solver");
}

void add_machine_options(CLI::App& app, FitCommand& fit) {
  Group group(app, "Machine");
  Options& options = fit.options;
  group.value("--device", "auto|cpu|cuda[:N]", options.device,
              "Only auto falls back to the CPU (auto)");
  group
      .value("--threads", "N", options.threads,
             "CPU threads; -1 for all, and 0 for all unless the job is small (0)")
      ->transform(whole_from(-1));
  group
      .value("--memory", "SIZE", options.memory,
             "Working memory on the device, such as 512M or 8G (what is free)")
      ->transform(size_in_bytes());
  group.flag("--resume", options.checkpoint.resume, true,
             "Go on from DIR.checkpoint, if there is one");
  group
      .value("--checkpoint-seconds", "S", options.checkpoint.seconds,
             "The least time between checkpoints (10)")
      ->check(from_zero());
  group.flag("--quiet", fit.quiet, true, "Show no progress");
}

void add_output_options(CLI::App& app, FitCommand& fit) {
  Group group(app, "Output");
  group.path("--out", "DIR", fit.out, "The run folder: new, empty or an earlier run")->required();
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

bool shuffles(const FitCommand& fit, const ValidationFlags& flags) {
  return flags.folds > 0 && !flags.loo && !flags.time_series && fit.input.fold_ids.empty() &&
         fit.input.validation.empty();
}

void check_validation(const FitCommand& fit, const ValidationFlags& flags) {
  const Options& options = fit.options;
  refuse_if(flags.folds == 1, "--folds", "give 2 or more, or 0 for no validation");
  const auto need_validation = [&](bool given, const char* option) {
    refuse_if(given && flags.folds == 0, option, "it needs validation, which --folds 0 turns off");
  };
  need_validation(flags.time_series, "--time-series");
  need_validation(options.repeats > 1, "--repeats");
  need_validation(options.keep_predictions, "--keep predictions");
  const bool is_fixed = !fit.input.validation.empty();
  refuse_if(options.keep_predictions && is_fixed, "--keep predictions",
            "--validation holds no row of DATA out; use predict on the validation rows");
  refuse_if(
      options.repeats > 1 && !shuffles(fit, flags), "--repeats",
      "it needs a shuffle, which --loo, --time-series, --fold-ids and --validation do not have");
  refuse_if(
      options.selection != Selection::min && (flags.holdout > 0 || flags.folds == 0 || is_fixed),
      fmt::format("--select {}", name_of(options.selection)),
      "it needs several folds, not --holdout, --validation or --folds 0");
}

void check_resampling(const CLI::App& app, const FitCommand& fit, const ValidationFlags& flags) {
  const Options& options = fit.options;
  const bool has_standard_errors = options.standard_errors != StandardErrors::none;
  refuse_if(app.count("--confidence") > 0 && app.count("--bootstrap") == 0 && !has_standard_errors,
            "--confidence", "it needs --bootstrap or --standard-errors");
  const bool resamples = options.permutations > 0 || options.stability > 0 ||
                         options.bootstrap > 0 || options.nested > 0;
  refuse_if(
      !fit.input.groups.empty() && !shuffles(fit, flags) && !resamples && !has_standard_errors,
      "--groups",
      "with --loo, --time-series, --fold-ids, --validation or --folds 0, it is only for "
      "--permutations, --stability, --bootstrap, --nested and --standard-errors");
}

void check_targets(const FitCommand& fit) {
  const io::InputRequest& input = fit.input;
  refuse_if(!input.y.empty() && !input.test.empty() && input.test_y.empty(), "--test",
            "with --y, it needs --test-y for its targets");
  refuse_if(!input.y.empty() && !input.validation.empty() && input.validation_y.empty(),
            "--validation", "with --y, it needs --validation-y for its targets");
  const Family family = fit.options.family.value_or(detail::kFamilyOfAmounts);
  refuse_if(input.targets.size() > 1 && detail::traits_of(family).has_classes(), "--target",
            fmt::format("--family {} takes one column of labels; several targets are for amounts",
                        name_of(family)));
}

/// A grid file may still name the family, so they are checked later.
void note_parameters(const CLI::App& app, FitCommand& fit) {
  for (const auto& [name, family] : detail::kParameterNames) {
    std::string option = fmt::format("--{}", name);
    std::ranges::replace(option, '_', '-');
    if (app.count(option) > 0) fit.parameter_options[option] = family;
  }
}

}  // namespace

void add_fit_options(CLI::App& app, FitCommand& fit, ValidationFlags& flags) {
  add_data_options(app, fit.input);
  add_text_options(app, fit.input.text, fit.input.drop_na, "Leave out rows with a missing value");
  add_model_options(app, fit);
  add_penalty_options(app, fit);
  add_grid_options(app, fit);
  add_validation_options(app, fit, flags);
  add_resampling_options(app, fit.options);
  add_solver_options(app, fit.options);
  add_machine_options(app, fit);
  add_output_options(app, fit);
}

void complete_fit(const CLI::App& app, const ValidationFlags& flags, FitCommand& fit) {
  check_validation(fit, flags);
  check_resampling(app, fit, flags);
  check_targets(fit);
  note_parameters(app, fit);
  fit.input.text.threads = fit.options.threads;
  fit.options.validation = validation_of(flags);
}

}  // namespace glmsweep::cli
