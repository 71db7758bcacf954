#include "host/io/run_folder.hpp"

#include "host/io/formats/npy.hpp"
#include "host/io/formats/npz.hpp"
#include "host/io/report/page.hpp"
#include "host/io/report/summary_text.hpp"
#include "host/io/run/csv_files.hpp"
#include "host/io/run/json_files.hpp"
#include "host/io/run/resampling_files.hpp"
#include "host/io/run/run_destination.hpp"

namespace glmsweep::io {
namespace {

bool lists_targets(const Options& options, Index targets) {
  return targets > 1 || !options.bands.empty() || options.permutations > 0;
}

std::vector<std::string> files_of(const Options& options, Index targets) {
  std::vector<std::string> files = {"run.json", "model.json",  "cv.csv", "coef.npy",
                                    "coef.csv", "report.html", "run.txt"};
  if (targets > 1) files.emplace_back("cv.npy");
  if (lists_targets(options, targets)) files.emplace_back("targets.csv");
  if (!options.bands.empty()) files.emplace_back("band_weights.npy");
  if (options.keep_path) files.insert(files.end(), {"path.npy", "path.npz"});
  if (options.keep_folds)
    files.insert(files.end(), {"fold_path.npy", "fold_path.npz", "folds.npy"});
  if (options.keep_predictions) files.emplace_back("predictions.npy");
  if (options.permutations > 0) files.emplace_back("permutations.npy");
  if (options.stability > 0) files.insert(files.end(), {"stability.npy", "stability.csv"});
  if (options.bootstrap > 0) files.insert(files.end(), {"bootstrap.npy", "bootstrap.csv"});
  if (options.standard_errors != StandardErrors::none) files.emplace_back("inference.csv");
  return files;
}

bool has_readable_size(const Model& model) {
  constexpr Index kMaxOutputs = 100;
  constexpr Index kMaxCoefficients = 100'000;
  return model.outputs() <= kMaxOutputs && std::ssize(model.coefficients) <= kMaxCoefficients;
}

/// Closed-form leave-one-out has splits, but fits no model on them.
bool has_fold_models(const Result& result) {
  return result.splits == 0 || !result.fold_path.empty();
}

RunFile array_file(const char* name, std::span<const double> values, std::vector<Index> shape) {
  return {name, {}, values, std::move(shape)};
}

RunFile own_array_file(const char* name, std::vector<double> values, std::vector<Index> shape) {
  const auto owner = std::make_shared<const std::vector<double>>(std::move(values));
  return {name, {}, *owner, std::move(shape), owner};
}

std::vector<RunFile> array_files(const Run& run) {
  const Result& result = run.result;
  const Index points = std::ssize(result.points);
  const Index targets = run.schema.target_count();
  const Index outputs = result.model.outputs();
  const Index width = 1 + std::ssize(result.model.terms);
  const Index rows = run.source.file_rows;
  std::vector<RunFile> files = {
      array_file("coef.npy", result.model.coefficients, {outputs, width})};
  if (targets > 1) files.push_back(array_file("cv.npy", result.cv_means, {points, targets}));
  if (const Index bands = std::ssize(result.bands); bands > 0) {
    files.push_back(array_file("band_weights.npy", result.band_weights,
                               {std::ssize(result.band_weights) / bands, bands}));
  }
  if (!result.sparse_path.indptr.empty()) {
    files.push_back({"path.npz", format_npz(result.sparse_path, width)});
  } else if (run.options.keep_path) {
    files.push_back(array_file("path.npy", result.path, {points, outputs, width}));
  }
  if (run.options.keep_folds) {
    if (!result.sparse_fold_path.indptr.empty()) {
      files.push_back({"fold_path.npz", format_npz(result.sparse_fold_path, width)});
    } else if (has_fold_models(result)) {
      files.push_back(
          array_file("fold_path.npy", result.fold_path, {result.splits, points, outputs, width}));
    }
    files.push_back(own_array_file(
        "folds.npy", run.source.on_file_rows({result.folds.begin(), result.folds.end()}, 1, -1),
        {result.repeats, rows}));
  }
  if (run.options.keep_predictions) {
    const std::vector shape = {result.repeats, rows, outputs};
    files.push_back(run.source.dropped_rows() == 0
                        ? array_file("predictions.npy", result.predictions, shape)
                        : own_array_file("predictions.npy",
                                         run.source.on_file_rows(result.predictions, outputs, NAN),
                                         shape));
  }
  return files;
}

std::vector<RunFile> resampling_files(const Run& run) {
  const Result& result = run.result;
  const Index terms = std::ssize(result.model.terms);
  std::vector<RunFile> files;
  if (result.permutations) {
    const std::vector<double>& scores = result.permutations->scores;
    const Index targets = run.schema.target_count();
    files.push_back(
        array_file("permutations.npy", scores, {std::ssize(scores) / targets, targets}));
  }
  if (result.stability) {
    files.push_back(array_file("stability.npy", result.stability->frequencies,
                               {std::ssize(result.points), terms}));
    files.push_back({"stability.csv", stability_csv(run)});
  }
  if (result.bootstrap) {
    const std::vector<double>& fits = result.bootstrap->coefficients;
    const Index resamples = std::ssize(fits) / std::ssize(result.model.coefficients);
    files.push_back(
        array_file("bootstrap.npy", fits, {resamples, result.model.outputs(), 1 + terms}));
    files.push_back({"bootstrap.csv", bootstrap_csv(run)});
  }
  if (result.inference) files.push_back({"inference.csv", inference_csv(run)});
  return files;
}

}  // namespace

void check_run_folder(const FilePath& out, const Options& options, Index targets) {
  check_destination(out, files_of(options, targets));
}

std::vector<std::string> names_of(std::span<const RunFile> files) {
  std::vector<std::string> names;
  for (const RunFile& file : files) names.push_back(file.name);
  return names;
}

std::vector<RunFile> run_files(const Run& run) {
  std::vector<RunFile> files = {
      {"run.json"},
      {"model.json", model_json(run)},
      {"cv.csv", cv_csv(run)},
      {"report.html", report_page(run)},
      {"run.txt", summary_text(run) + format_warnings(run.result.warnings)}};
  if (has_readable_size(run.result.model)) files.push_back({"coef.csv", coef_csv(run)});
  if (lists_targets(run.options, run.schema.target_count()))
    files.push_back({"targets.csv", targets_csv(run)});
  std::ranges::move(array_files(run), std::back_inserter(files));
  std::ranges::move(resampling_files(run), std::back_inserter(files));
  files[0].text = run_json(run, names_of(files));
  return files;
}

void write_run_folder(const FilePath& out, std::span<const RunFile> files) {
  replace_destination(out, names_of(files), [&](const FilePath& folder) {
    for (const RunFile& file : files) {
      if (file.shape.empty()) {
        write_file(folder / file.name, {file.text});
      } else {
        write_npy(folder / file.name, file.values, file.shape);
      }
    }
  });
}

}  // namespace glmsweep::io
