// Turns the command line into a command.
#include <fmt/format.h>

#include "glmsweep/glmsweep.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/fit_options.hpp"
#include "host/cli/input_options.hpp"
#include "host/cli/nearest_word.hpp"

namespace glmsweep::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  glmsweep fit houses.csv --target price --out run
  glmsweep predict run new_houses.csv --out prices.csv
  glmsweep fit people.csv --target survived --drop name,ticket --drop-na --out run
  glmsweep fit heart.libsvm --l1-ratio 1 --out run
  glmsweep fit spam.csv --target 58 --select 1se --verify --out run
  glmsweep fit curve.csv --target y --degree 1-3 --lambdas 0,0.01,1 --out run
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
  glmsweep predict run new.csv --lambda 0.01 --out predictions.csv
  zcat new.csv.gz | glmsweep predict run - --out -

The CSV has a row for each of DATA's: the predicted values, or the label and each
class's probability. If the targets are there too, their scores are printed.
An offset or exposure is taken from the column that held it in the fit.
The layout options of the fit are used again where they suit the file.)";

void add_point_options(CLI::App& app, io::PointRequest& request) {
  Group group(app, "Another point than the chosen one (after a fit with --keep path)");
  const auto number = [&](const char* name, const char* type, std::optional<double>& variable,
                          const char* help) {
    return group.action<std::string>(
        name, type, [&variable](const std::string& text) { variable = io::parse_number(text); },
        help);
  };
  auto* point =
      number("--point", "N", request.point, "A row of cv.csv, from 0")->transform(whole_from(0));
  number("--lambda", "L", request.lambda, "The point with this penalty")
      ->check(from_zero())
      ->excludes(point);
  number("--l1-ratio", "R", request.l1_ratio, "Its L1 ratio, if the grid has several")
      ->check(from_zero())
      ->excludes(point);
  number("--degree", "D", request.degree, "Its degree, likewise")
      ->transform(whole_from(1))
      ->excludes(point);
}

void add_predict_options(CLI::App& app, PredictCommand& predict) {
  Group group(app, "Data");
  group.positional("DIR", predict.run, "The run folder of a fit");
  group
      .positional("DATA", predict.input.data,
                  "The new rows; columns are matched by name; - for standard input")
      ->transform(dash_as_input());
  group.file("--y", predict.input.y, "Targets to score against, if they are not in DATA");
  add_extras(group, "--", predict.input.extras, kNewExtraHelps);
  group
      .path("--out", "FILE", predict.out,
            "A CSV, an array if it ends in .npy, or - for standard output")
      ->required();
  add_point_options(app, predict.point);
  add_text_options(app, predict.input.text, predict.input.drop_na,
                   "Predict NaN for rows with a missing value");
  app.footer(kPredictExamples);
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

/// Leaves out the lists of options that exclude each other. The error names such a pair.
class HelpFormatter final : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string text = Formatter::make_option_opts(option);
    return text.substr(0, text.find(" Excludes:"));
  }
};

Words option_names(const CLI::App& app) {
  Words names;
  for (const CLI::Option* option : app.get_options()) {
    // Every error points to --help anyway. A command that has no other option still needs one to
    // name.
    if (option == app.get_help_ptr() && app.get_options().size() > 1) continue;
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return names;
}

std::string describe_unknown_option(const CLI::App& app, const CLI::App& command,
                                    const std::string& option) {
  for (const CLI::App* other : app.get_subcommands({})) {
    if (other == &command || std::ranges::count(option_names(*other), option) == 0) continue;
    if (&command == &app)
      return fmt::format("{} must follow its command, such as {}", option, other->get_name());
    return fmt::format("{} is an option of {}, not of {}, whose nearest is {}", option,
                       other->get_name(), command.get_name(),
                       nearest_word(option, option_names(command)));
  }
  return fmt::format("{} has no option {}; the nearest is {}", command.get_name(),
                     io::printable(option), nearest_word(option, option_names(command)));
}

/// An unknown word often causes the other faults, such as a required option that seems to be
/// missing, so it is reported before them.
std::optional<std::string> find_unknown_word(const CLI::App& app) {
  const auto is_option = [](const std::string& word) {
    return word.size() > 1 && word[0] == '-' && word != "--" && !io::is_number(word);
  };
  const auto name_of_option = [](const std::string& word) {
    return word.substr(0, word.find('='));
  };
  if (const Words words = app.remaining(); !words.empty()) {
    if (is_option(words[0])) return describe_unknown_option(app, app, name_of_option(words[0]));
    Words commands;
    for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
    if (app.get_subcommands().empty()) {
      return fmt::format("there is no command {}; the nearest is {} (the commands are {})",
                         io::quote(words[0]), nearest_word(words[0], commands),
                         fmt::join(commands, ", "));
    }
  }
  for (const CLI::App* command : app.get_subcommands()) {
    for (const std::string& word : command->remaining()) {
      if (is_option(word)) return describe_unknown_option(app, *command, name_of_option(word));
    }
  }
  return std::nullopt;
}

}  // namespace

Command parse_arguments(int argc, const char* const* argv) {
  CLI::App app(
      "Fits a grid of regularised generalised linear models on a GPU or the CPU, and "
      "chooses one\nby cross-validation. See `glmsweep fit --help`.",
      "glmsweep");
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_version_flag("--version", fmt::format("glmsweep {}", version()));
  app.require_subcommand(0, 1);
  app.footer(kExamples);

  FitCommand fit;
  ValidationFlags validation;
  CLI::App& fit_app = *app.add_subcommand("fit", "Fit a grid of models and write a run folder");
  add_fit_options(fit_app, fit, validation);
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
    complete_fit(fit_app, validation, fit);
    return fit;
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) {
      throw InputError(fmt::format("{}\nRun with --help for the options.",
                                   find_unknown_word(app).value_or(error.what())));
    }
    app.exit(error);
    return ExitStatus::done;
  }
}

}  // namespace glmsweep::cli
