#include "host/io/run/resampling_files.hpp"

#include <fmt/format.h>

#include "host/base/names.hpp"
#include "host/io/run/csv_cells.hpp"
#include "host/io/run/json_files.hpp"
#include "host/io/run/resampling.hpp"

namespace glmsweep::io {
namespace {

/// The Wald tests' two columns stand between the standard error and the interval.
std::string intervals_csv(const Run& run, std::span<const InferenceRow> rows, bool has_tests) {
  const Model& model = run.result.model;
  const bool names_outputs = model.outputs() > 1;
  const std::vector<std::string> names = term_names(run);
  std::string text = has_tests ? "term,coef,se,statistic,p,low,high" : "term,coef,se,low,high";
  if (names_outputs) text += model.classes.empty() ? ",target" : ",class";
  const auto add = [&](double first, double second) {
    text += ',' + number_cell(first) + ',' + number_cell(second);
  };
  for (const InferenceRow& row : rows) {
    text += '\n' + text_cell(row.term < 0 ? kInterceptName : names[row.term]);
    add(row.coefficient, row.se);
    if (has_tests) add(row.statistic, row.p_value);
    add(row.low, row.high);
    if (names_outputs) text += ',' + output_cell(run, row.output);
  }
  return text + '\n';
}

OrderedJson stability_json(const Stability& stability) {
  return {{"half_samples", stability.half_samples},
          {"threshold", stability.threshold},
          {"point", stability.point},
          {"stable_terms", count_stable(stability)},
          {"mean_selected", stability.selected[stability.point]},
          {"false_selections", stability.false_selections[stability.point]}};
}

OrderedJson nested_json(const Nested& nested) {
  const size_t targets = nested.chosen.size() / nested.scores.size();
  OrderedJson points = OrderedJson::array();
  for (size_t k = 0; k < nested.chosen.size(); ++k) {
    const Point& point = nested.chosen[k];
    points.push_back({{"fold", k / targets},
                      {"target", k % targets},
                      {"path", point.path},
                      {"degree", point.degree},
                      {"l1_ratio", point.l1_ratio},
                      {"lambda", point.lambda},
                      {"score", nested.target_scores[k]}});
  }
  return {{"scores", nested.scores},
          {"mean", nested.mean},
          {"se", nested.se},
          {"points", std::move(points)}};
}

OrderedJson inference_json(const Inference& inference) {
  return {{"kind", name_of(inference.kind)},
          {"statistic", inference.uses_t ? "t" : "z"},
          {"residual_df", inference.residual_df}};
}

}  // namespace

std::string stability_csv(const Run& run) {
  const Stability& stability = run.result.stability.value();
  const std::vector<std::string> names = term_names(run);
  std::string text = "term,frequency,frequency_at_point,stable\n";
  for (const Index term : most_stable_terms(stability, std::ssize(names))) {
    text += fmt::format(
        "{},{},{},{:d}\n", text_cell(names[term]), number_cell(stability.highest[term]),
        number_cell(frequency_at(stability, stability.point, term)), is_stable(stability, term));
  }
  return text;
}

std::string bootstrap_csv(const Run& run) {
  return intervals_csv(run, bootstrap_rows(run), /*has_tests=*/false);
}

std::string inference_csv(const Run& run) {
  return intervals_csv(run, run.result.inference.value().rows, /*has_tests=*/true);
}

OrderedJson resampling_json(const Result& result) {
  const OrderedJson null;
  // A number for one target, and a list for several.
  const auto by_target = [&](std::vector<double> Inference::*member) {
    if (!result.inference) return OrderedJson();
    const std::vector<double>& values = *result.inference.*member;
    return values.size() == 1 ? OrderedJson(values[0]) : OrderedJson(values);
  };
  return {
      {"p_value", result.permutations ? OrderedJson(overall_p_value(*result.permutations)) : null},
      {"stability", result.stability ? stability_json(*result.stability) : null},
      {"nested", result.nested ? nested_json(*result.nested) : null},
      {"inference", result.inference ? inference_json(*result.inference) : null},
      {"log_likelihood", by_target(&Inference::log_likelihood)},
      {"aic", by_target(&Inference::aic)},
      {"bic", by_target(&Inference::bic)},
      {"dispersion", by_target(&Inference::dispersion)}};
}

}  // namespace glmsweep::io
