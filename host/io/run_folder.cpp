#include "host/io/run_folder.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <cmath>

#include "host/io/npy.hpp"
#include "host/io/run_destination.hpp"
#include "host/io/run_json.hpp"

namespace glmsweep::io {
namespace {

std::vector<std::string> files_of(const Options& options) {
  std::vector<std::string> files = {"run.json", "model.json", "cv.csv", "coef.npy", "coef.csv"};
  if (options.keep_path) files.emplace_back("path.npy");
  if (options.keep_folds) files.insert(files.end(), {"fold_path.npy", "folds.npy"});
  return files;
}

/// The shortest text that reads back as the same double. NumPy, pandas and R all read "NaN".
std::string number_cell(double value) {
  return std::isnan(value) ? "NaN" : fmt::format("{}", value);
}

/// Quoted, and behind an apostrophe if a spreadsheet would take it for a formula.
std::string text_cell(std::string text) {
  if (text.find_first_of("=+-@\t\r\n") == 0) text.insert(text.begin(), '\'');
  std::string cell(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(cell.data(), cell.size(), text.data(), text.size());
  return cell;
}

std::string cv_csv(const Result& result) {
  std::string text = "path,degree,l1_ratio,lambda,cv_mean,cv_se,train_mean,nonzero,kkt,converged\n";
  for (const Point& point : result.points) {
    text += fmt::format("{},{},{},{},{},{},{},{},{},{:d}\n", point.path, point.degree,
                        point.l1_ratio, point.lambda, number_cell(point.cv_mean),
                        number_cell(point.cv_se), number_cell(point.train_mean), point.nonzero,
                        number_cell(point.kkt), point.converged);
  }
  return text;
}

std::string coef_csv(const Run& run) {
  std::vector<std::string> names = term_names(run);
  names.insert(names.begin(), "(intercept)");
  std::string text = "term,coefficient\n";
  for (std::size_t i = 0; i < names.size(); ++i) {
    text += fmt::format("{},{}\n", text_cell(names[i]),
                        number_cell(run.result.model.coefficients.at(i)));
  }
  return text;
}

void write_arrays(const FilePath& folder, const Run& run) {
  constexpr Index kOutputs = 1;
  constexpr Index kRepeats = 1;
  const Result& result = run.result;
  const Index points = std::ssize(result.points);
  const Index width = 1 + std::ssize(result.model.terms);
  write_npy(folder / "coef.npy", result.model.coefficients, {kOutputs, width});
  if (run.options.keep_path) write_npy(folder / "path.npy", result.path, {points, kOutputs, width});
  if (run.options.keep_folds) {
    write_npy(folder / "fold_path.npy", result.fold_path, {result.splits, points, kOutputs, width});
    const std::vector<double> folds(result.folds.begin(), result.folds.end());
    write_npy(folder / "folds.npy", folds, {kRepeats, run.schema.rows});
  }
}

}  // namespace

void check_run_folder(const FilePath& out, const Options& options) {
  check_destination(out, files_of(options));
}

void write_run_folder(const FilePath& out, const Run& run) {
  const std::vector<std::string> files = files_of(run.options);
  replace_destination(out, files, [&](const FilePath& folder) {
    write_arrays(folder, run);
    write_file(folder / "cv.csv", {cv_csv(run.result)});
    write_file(folder / "coef.csv", {coef_csv(run)});
    write_file(folder / "model.json", {model_json(run)});
    write_file(folder / "run.json", {run_json(run, files)});
  });
}

}  // namespace glmsweep::io
