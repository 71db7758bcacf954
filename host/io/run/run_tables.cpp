#include "host/io/run/run_tables.hpp"

#include <fmt/format.h>

#include "host/io/run/csv_cells.hpp"
#include "host/io/run/model_json.hpp"

namespace glmsweep::io {
namespace {

constexpr std::string_view kPointColumns =
    "path,degree,l1_ratio,lambda,cv_mean,cv_se,train_mean,nonzero,kkt,converged";

std::string point_cells(const Point& point) {
  return fmt::format("{},{},{},{},{},{},{},{},{},{:d}", point.path, point.degree, point.l1_ratio,
                     point.lambda, number_cell(point.cv_mean), number_cell(point.cv_se),
                     number_cell(point.train_mean), point.nonzero, number_cell(point.kkt),
                     point.converged);
}

std::string output_cell(const Run& run, Index output) {
  const Model& model = run.result.model;
  if (model.outputs() == 1) return "coefficient";
  return model.classes.empty() ? text_cell(run.schema.targets.at(output).name)
                               : class_cell(run.schema, model.classes.at(output));
}

}  // namespace

std::string cv_csv(const Run& run) {
  std::string text = fmt::format("{}\n", kPointColumns);
  for (const Point& point : run.result.points) text += point_cells(point) + '\n';
  return text;
}

std::string targets_csv(const Run& run) {
  const Result& result = run.result;
  std::string text =
      fmt::format("target,point,{},sigma2{}\n", kPointColumns, run.test ? ",test_score" : "");
  for (std::size_t t = 0; t < run.schema.targets.size(); ++t) {
    text += fmt::format("{},{},{},{}", text_cell(run.schema.targets[t].name), result.chosen.at(t),
                        point_cells(result.chosen_points.at(t)), number_cell(result.sigma2.at(t)));
    if (run.test) text += ',' + number_cell(run.test->scores.at(t));
    text += '\n';
  }
  return text;
}

std::string coef_csv(const Run& run) {
  const Model& model = run.result.model;
  std::vector<std::string> names = term_names(run);
  names.insert(names.begin(), "(intercept)");
  const Index width = std::ssize(names);
  std::string text = "term";
  for (Index output = 0; output < model.outputs(); ++output) text += ',' + output_cell(run, output);
  for (Index j = 0; j < width; ++j) {
    text += '\n' + text_cell(names[j]);
    for (Index output = 0; output < model.outputs(); ++output) {
      text += ',' + number_cell(model.coefficients[output * width + j]);
    }
  }
  return text + '\n';
}

}  // namespace glmsweep::io
