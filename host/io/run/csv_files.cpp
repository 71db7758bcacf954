#include "host/io/run/csv_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/io/run/csv_cells.hpp"
#include "host/io/run/json_files.hpp"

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

std::string other_columns(const Result& result) {
  std::string names;
  for (const OtherScores& other : result.other_scores) names += ",cv_" + name_of(other.metric);
  return names;
}

std::string values_csv(const Schema& schema, std::span<const double> values) {
  const auto width = static_cast<size_t>(schema.target_count());
  std::string text;
  for (size_t t = 0; t < width; ++t)
    text += (width == 1 ? "prediction" : text_cell(schema.targets[t].name)) + ',';
  text.back() = '\n';
  for (size_t k = 0; k < values.size(); ++k) {
    text += number_cell(values[k]);
    text += (k + 1) % width == 0 ? '\n' : ',';
  }
  return text;
}

std::string labels_csv(const SavedModel& saved, std::span<const double> values) {
  const Model& model = saved.model;
  std::string text = "prediction";
  std::vector<std::string> labels;
  for (const double label : model.classes) {
    labels.push_back(class_cell(saved.schema, label));
    text += ',' + text_cell("p_" + saved.schema.class_name(label));
  }
  const auto outputs = static_cast<size_t>(model.outputs());
  std::vector<double> chances;
  for (; !values.empty(); values = values.subspan(outputs)) {
    chances.assign(values.begin(), values.begin() + model.outputs());
    if (outputs == 1) chances.insert(chances.begin(), 1 - values[0]);
    text += '\n';
    text += std::isnan(chances[0]) ? "NaN"
                                   : labels[std::ranges::max_element(chances) - chances.begin()];
    for (const double chance : chances) text += ',' + number_cell(chance);
  }
  return text + '\n';
}

}  // namespace

std::string cv_csv(const Run& run) {
  const Result& result = run.result;
  std::string text = fmt::format("{}{}\n", kPointColumns, other_columns(result));
  for (std::size_t p = 0; p < result.points.size(); ++p) {
    text += point_cells(result.points[p]);
    for (const OtherScores& other : result.other_scores)
      text += ',' + number_cell(other.cv_means[p]);
    text += '\n';
  }
  return text;
}

std::string targets_csv(const Run& run) {
  const Result& result = run.result;
  std::string text =
      fmt::format("target,point,{},sigma2{}", kPointColumns, run.test ? ",test_score" : "");
  text += other_columns(result);
  if (result.permutations) text += ",p_value,p_family_wise";
  for (std::size_t k = 0; k < result.bands.size(); ++k) {
    const std::string name = "band_" + run.band_name(k);
    text += ',' + (run.schema.band_names.empty() ? name : text_cell(name));
  }
  text += '\n';
  for (std::size_t t = 0; t < result.chosen.size(); ++t) {
    text += fmt::format("{},{},{},{}", text_cell(run.schema.targets[t].name), result.chosen.at(t),
                        point_cells(result.chosen_points.at(t)),
                        number_cell(result.sigma2.empty() ? NAN : result.sigma2.at(t)));
    if (run.test) text += ',' + number_cell(run.test->scores.at(t));
    for (const OtherScores& other : result.other_scores)
      text += ',' + number_cell(result.splits > 0 ? other.chosen.at(t) : NAN);
    if (const auto& test = result.permutations) {
      text += ',' + number_cell(test->p_values.at(t));
      text += ',' + number_cell(test->family_wise_p_values.at(t));
    }
    for (const double weight : run.chosen_band_weights(t)) text += ',' + number_cell(weight);
    text += '\n';
  }
  return text;
}

std::string coef_csv(const Run& run) {
  const Model& model = run.result.model;
  std::vector<std::string> names = term_names(run);
  names.insert(names.begin(), kInterceptName);
  const Index width = std::ssize(names);
  std::string text = "term";
  for (Index output = 0; output < model.outputs(); ++output)
    text += ',' + (model.outputs() == 1 ? "coefficient" : output_cell(run, output));
  for (Index j = 0; j < width; ++j) {
    text += '\n' + text_cell(names[j]);
    for (Index output = 0; output < model.outputs(); ++output) {
      text += ',' + number_cell(model.coefficients[output * width + j]);
    }
  }
  return text + '\n';
}

std::string predictions_csv(const SavedModel& saved, std::span<const double> values) {
  return saved.model.classes.empty() ? values_csv(saved.schema, values) : labels_csv(saved, values);
}

}  // namespace glmsweep::io
