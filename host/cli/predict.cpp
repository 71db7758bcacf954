// `glmsweep predict`: apply a run's model to new rows, and score it if they have targets.
#include <fmt/format.h>

#include <cstdio>

#include "glmsweep/glmsweep.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/terminal.hpp"
#include "host/families/traits.hpp"
#include "host/io/run/csv_files.hpp"
#include "host/io/run/rows_to_predict.hpp"
#include "host/io/run/run_destination.hpp"
#include "host/io/text/cell.hpp"
#include "host/io/text/pipes.hpp"

namespace glmsweep::cli {
namespace {

std::string describe_scores(const Model& model, const io::NewRows& rows) {
  const Dataset data(rows.x.view, rows.y.view, rows.weights.view, io::views_of(rows.extras));
  std::string text;
  for (const Metric metric : detail::traits_of(model.family).metrics) {
    const double score = io::mean_of_defined(model.score(data, metric));
    if (std::isnan(score)) continue;
    text += fmt::format("{}{} {:.6g}", text.empty() ? "" : ", ", name_of(metric), score);
  }
  return fmt::format(
      "{} on {}{}", text.empty() ? "undefined" : text,
      io::counted(rows.scored_rows, rows.is_weighted ? "weighted row" : "row"),
      model.classes.empty() && model.outputs() > 1 ? ", as means over the targets" : "");
}

/// `values` are for the rows that were used. The rows that were dropped get NaN.
void write_predictions(const io::FilePath& out, const io::SavedModel& saved,
                       const io::Provenance& source, std::vector<double> values) {
  const Index outputs = saved.model.outputs();
  values = source.on_file_rows(std::move(values), outputs, NAN);
  if (out == "-") {
    const std::string text = io::predictions_csv(saved, values);
    std::fwrite(text.data(), 1, text.size(), stdout);
    return;
  }
  io::replace_file(out, [&](const io::FilePath& file) {
    if (out.extension() == ".npy") return io::write_npy(file, values, {source.file_rows, outputs});
    io::write_file(file, {io::predictions_csv(saved, values)});
  });
}

}  // namespace

ExitStatus run_predict(const PredictCommand& command) {
  io::SavedModel saved = io::read_saved_model(command.run);
  const bool is_chosen = !command.point.is_given();
  const std::string point =
      is_chosen ? "" : io::use_kept_point(command.run, command.point, saved.model);
  const bool prints = command.out == "-";
  std::vector<io::FilePath> inputs = {command.input.data, command.input.y,
                                      command.run / "model.json", command.run / "coef.npy"};
  for (const auto& entry : command.input.extras) inputs.emplace_back(entry.second);
  if (!prints) io::check_file_destination(command.out, inputs);
  io::NewRows rows = io::read_rows_to_predict(command.input, saved);
  const io::Provenance& source = rows.source;
  std::vector<io::SummaryLine> lines = {
      {"data", fmt::format("{}: {} ({})", io::short_name(command.input.data),
                           io::counted(source.rows, "row"), source.format)}};
  if (source.dropped_rows() > 0) {
    lines.push_back({"dropped", io::describe_dropped(source) + "; their predictions are NaN"});
  }
  if (!is_chosen) lines.push_back({"point", point});
  if (rows.scored_rows > 0) lines.push_back({"score", describe_scores(saved.model, rows)});
  lines.push_back({"written to", prints ? "standard output" : command.out.string()});
  if (!saved.model.converged)
    rows.warnings.emplace_back(
        is_chosen ? "this model did not converge when it was fitted"
                  : "not all of this point's models converged when they were fitted");

  RowExtras extras = io::views_of(rows.extras);
  extras.strata = {};
  write_predictions(command.out, saved, source, saved.model.predict(rows.x.view, extras));
  // Predictions that go to standard output, or any other device or pipe, have it to themselves.
  print_summary(prints || std::filesystem::is_other(command.out) ? stderr : stdout, lines);
  print_warnings(rows.warnings);
  return ExitStatus::done;
}

}  // namespace glmsweep::cli
