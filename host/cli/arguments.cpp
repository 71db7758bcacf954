// Turns the command line into a command.
#include <fmt/format.h>

#include "glmsweep/glmsweep.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/option_group.hpp"
#include "host/families/parameter_names.hpp"
#include "host/families/traits.hpp"

namespace glmsweep::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  glmsweep fit houses.csv --target price --out run
  glmsweep predict run new_houses.csv --out prices.csv
  glmsweep fit people.csv --target survived --drop name,ticket --drop-na --out run
  glmsweep fit heart.libsvm --l1-ratio 1 --out run
  glmsweep fit spam.csv --target 58 --select 1se --verify --out run
  glmsweep fit curve.csv --target y --degree 1,2,3 --lambdas 0,0.01,1 --out run
  glmsweep fit genes.csv --target risk --l1-ratio 0.5,1 --penalty-factors age=0 --out run
  glmsweep fit train.csv --target digit --family multinomial --test test.csv --out run
  glmsweep fit visits.csv --target ill --groups patient --repeats 5 --metric auc --out run
  glmsweep fit sales.csv --target north,south --time-series --keep predictions --out run
  glmsweep fit policies.csv --target claims --family poisson --exposure years --out run
  glmsweep fit trial.csv --target time,event --family cox --strata site --l1-ratio 1 --out run
  glmsweep fit genes.csv --target risk --l1-ratio 1 --permutations 999 --stability 100 --out run
  glmsweep fit houses.csv --target price --lambdas 0 --folds 0 --standard-errors --out run
  glmsweep fit X.npy --y voxels.npy --loo --out run
  glmsweep fit X.npy --y y.npy --fold-ids folds.npy --grid grid.json --out run
  mpirun -n 4 glmsweep fit X.npy --y y.npy --memory 8G --resume --out run

Exit status: 0 done; 1 the machine or device failed; 2 bad usage or input;
3 the chosen model did not converge or --verify disagreed (the run is written).)";

constexpr const char* kPredictExamples = R"(Examples:
  glmsweep predict run new.csv --out predictions.csv
  glmsweep predict run X_test.npy --y y_test.npy --out predictions.npy

The CSV has a row for each of DATA's: the predicted values, or the label and each
class's probability. If the targets are there too, their scores are printed.
An offset or exposure is taken from the column that held it in the fit.)";

void add_text_options(CLI::App& app, io::TextOptions& text, bool& drop_na, const char* drop_help) {
  Group group(app, "Missing values and text files (the layout is inferred unless given)");
  group.flag("--drop-na", drop_na, true, drop_help);
  group.list("--na", "STRINGS", text.missing, "Missing values, beside empty, NA, NaN and ?");
  group.value("--encoding", "NAME", text.encoding, "Such as cp1252 or utf-16 (UTF-8)");
  const auto set_header = [&](const std::string& word) { text.header = word == "yes"; };
  group.action<std::string>("--header", "yes|no", set_header, "Whether the first row is names")
      ->check(one_of({"yes", "no"}));
  group.character("--separator", "comma|semicolon|tab|space|bar", ",;\t |", text.separator,
                  "Between cells");
  group.character("--decimal", "point|comma", ".,", text.decimal,
                  "The other mark may then separate thousands");
  group.value("--skip", "N", text.skip, "The lines above the table")->transform(whole_from(0));
}

/// --offset, --exposure and --strata, each after `prefix`. `helps` are in that order.
std::vector<CLI::Option*> add_extras(
    Group& group, const std::string& prefix, detail::ByExtra<std::string>& given,
    const std::array<const char*, detail::kExtraNames.size()>& helps) {
  std::vector<CLI::Option*> options;
  for (const detail::ExtraName& extra : detail::kExtraNames) {
    const auto set = [&given, name = extra.name](const std::string& text) { given[name] = text; };
    options.push_back(group.action<std::string>((prefix + extra.name).c_str(), "COLUMN|FILE", set,
                                                helps.at(options.size())));
  }
  return options;
}

constexpr std::array kNewExtraHelps = {"Their offset, if not in the column of the fit",
                                       "Their exposure, likewise", "Their strata, for a Cox score"};

void add_data_options(CLI::App& app, io::InputRequest& input) {
  Group group(app, "Data (a column is a name, or a number from 1)");
  group.positional("DATA", input.data,
                   "A text table, .npy, or sparse: .npz, Matrix Market or LIBSVM");
  auto* target = group.list("--target", "COLUMNS", input.targets,
                            "What to predict; for cox, the time and then the event");
  group.file("--y", input.y, "The targets, a column each, as .npy or text")->excludes(target);
  auto* features = group.list("--features", "COLUMNS", input.features, "Use only these columns");
  group.list("--drop", "COLUMNS", input.drop, "Leave these columns out")->excludes(features);
  group.list("--categorical", "COLUMNS", input.categorical,
             "Make indicators of these features, whatever they hold");
  group.file("--feature-names", input.feature_names, "A name a line, for data with no header");
  group.value("--weights", "COLUMN|FILE", input.weights, "Row weights");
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
  group.value("--penalty-factors", "FILE|COLUMN=F,...", fit.input.penalty_factors,
              "Multiply features' penalties; 0 is none (1)");
  auto* lower = group.value("--lower", "V|FILE|COLUMN=V,...", fit.input.lower,
                            "The least that coefficients may be, in the data's units");
  group.value("--upper", "V|FILE|COLUMN=V,...", fit.input.upper, "The most that they may be");
  group.flag("--positive", fit.input.lower, "0", "The same as --lower 0")->excludes(lower);
  group.value("--feature-groups", "FILE|categories", fit.input.feature_groups,
              "With an --l1-ratio above 0, select whole groups of features");
  group.flag("--group-classes", options.group_classes, true,
             "Select a feature for all multinomial classes or for none");
  auto* bands = group.file("--bands", fit.input.bands, "A band for each feature, for banded ridge");
  group.value("--band-samples", "N", options.band_samples, "The sets of band weights to try (30)")
      ->transform(whole_from(1))
      ->needs(bands);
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
  lambdas->check(from_zero());
  auto* count =
      group.value("--n-lambdas", "N", options.n_lambdas, "Length of the automatic list (100)");
  count->transform(whole_from(1))->excludes(lambdas);
  auto* ratio = group.value("--lambda-min-ratio", "R", options.lambda_min_ratio,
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
  group.value("--groups", "COLUMN|FILE", fit.input.groups,
              "Keep a group's rows together in folds and resamples");
  group.value("--repeats", "R", options.repeats, "Average over this many shuffles (1)")
      ->transform(whole_from(1));
  group.value("--seed", "N", options.seed, "Seeds all shuffles and resamples (0)")
      ->check(from_zero());
  group.choice<Metric>("--metric", kMetricNames, options.metric,
                       "The score (mse for gaussian, logloss for classes, else deviance)");
  group.choice<Selection>("--select", kSelectionNames, options.selection,
                          "The best score, or the largest lambda within one se (min)");
  group.flag("--select-shared", options.select_shared, true, "Choose one point for all targets");
}

constexpr const char* kStandardErrorsOption = "--standard-errors";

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

/// The arguments as CLI11 takes them, which is last first. A --standard-errors with no kind after
/// it is given one here, because CLI11 would take any word as an optional value, even DATA.
Words words_to_parse(int argc, const char* const* argv) {
  Words words;
  std::string_view next;
  for (int k = argc - 1; k > 0; next = argv[k--]) {
    words.emplace_back(argv[k]);
    if (words.back() == kStandardErrorsOption &&
        !value_named<StandardErrors>(kStandardErrorNames, next))
      words.back() += "=classical";
  }
  return words;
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
  group.file("--out", fit.out, "The run folder: new, empty or an earlier run")
      ->type_name("DIR")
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

void add_predict_options(CLI::App& app, PredictCommand& predict) {
  Group group(app, "Data");
  group.positional("DIR", predict.run, "The run folder of a fit");
  group.positional("DATA", predict.input.data, "The new rows; columns are matched by name");
  group.file("--y", predict.input.y, "Targets to score against, if they are not in DATA");
  add_extras(group, "--", predict.input.extras, kNewExtraHelps);
  group.file("--out", predict.out, "The predictions: a CSV, or an array if it ends in .npy")
      ->required();
  add_text_options(app, predict.input.text, predict.input.drop_na,
                   "Predict NaN for rows with a missing value");
  app.footer(kPredictExamples);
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
  need_validation(options.repeats > 1, "--repeats");
  need_validation(options.keep_predictions, "--keep predictions");
  refuse_if(options.repeats > 1 && (flags.loo || flags.time_series || !fit.input.fold_ids.empty()),
            "--repeats",
            "it needs a shuffle, which --loo, --time-series and --fold-ids do not have");
  refuse_if(options.selection == Selection::one_se && (flags.holdout > 0 || flags.folds == 0),
            "--select 1se", "it needs several folds, not --holdout or --folds 0");
}

void check_resampling(const CLI::App& app, const FitCommand& fit, const ValidationFlags& flags) {
  const Options& options = fit.options;
  const bool has_standard_errors = options.standard_errors != StandardErrors::none;
  refuse_if(app.count("--confidence") > 0 && app.count("--bootstrap") == 0 && !has_standard_errors,
            "--confidence", "it needs --bootstrap or --standard-errors");
  const bool resamples = options.permutations > 0 || options.stability > 0 ||
                         options.bootstrap > 0 || options.nested > 0;
  const bool deals_groups =
      flags.folds > 0 && !flags.loo && !flags.time_series && fit.input.fold_ids.empty();
  refuse_if(!fit.input.groups.empty() && !deals_groups && !resamples && !has_standard_errors,
            "--groups",
            "with --loo, --time-series, --fold-ids or --folds 0, it is only for --permutations, "
            "--stability, --bootstrap, --nested and --standard-errors");
}

void check_targets(const FitCommand& fit) {
  const io::InputRequest& input = fit.input;
  refuse_if(!input.y.empty() && !input.test.empty() && input.test_y.empty(), "--test",
            "with --y, it needs --test-y for its targets");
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

Command parse_arguments(int argc, const char* const* argv) {
  CLI::App app(
      "Fits a grid of regularised generalised linear models on a GPU or the CPU, and "
      "chooses one\nby cross-validation. See `glmsweep fit --help`.",
      "glmsweep");
  app.set_version_flag("--version", fmt::format("glmsweep {}", version()));
  app.require_subcommand(0, 1);
  app.footer(kExamples);

  FitCommand fit;
  ValidationFlags validation;
  CLI::App& fit_app = *app.add_subcommand("fit", "Fit a grid of models and write a run folder");
  add_data_options(fit_app, fit.input);
  add_text_options(fit_app, fit.input.text, fit.input.drop_na,
                   "Leave out rows with a missing value");
  add_model_options(fit_app, fit);
  add_penalty_options(fit_app, fit);
  add_grid_options(fit_app, fit);
  add_validation_options(fit_app, fit, validation);
  add_resampling_options(fit_app, fit.options);
  add_solver_options(fit_app, fit.options);
  add_machine_options(fit_app, fit);
  add_output_options(fit_app, fit);
  PredictCommand predict;
  CLI::App& predict_app = *app.add_subcommand("predict", "Apply a run's model to new rows");
  add_predict_options(predict_app, predict);
  const CLI::App* devices_app =
      app.add_subcommand("devices", "List the CPU, its BLAS and the GPUs");

  try {
    app.parse(words_to_parse(argc, argv));
    if (devices_app->parsed()) return DevicesCommand{};
    if (predict_app.parsed()) return predict;
    if (!fit_app.parsed()) throw CLI::RequiredError("a command, fit, predict or devices,");
    check_validation(fit, validation);
    check_resampling(fit_app, fit, validation);
    check_targets(fit);
    note_parameters(fit_app, fit);
    fit.input.text.threads = fit.options.threads;
    fit.options.validation = validation_of(validation);
    return fit;
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) {
      throw InputError(fmt::format("{}\nRun with --help for the options.", error.what()));
    }
    app.exit(error);
    return ExitStatus::done;
  }
}

}  // namespace glmsweep::cli
