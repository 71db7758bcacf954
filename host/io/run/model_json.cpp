#include "host/io/run/model_json.hpp"

#include <fmt/format.h>

#include "host/base/names.hpp"
#include "host/io/run/json_text.hpp"

namespace glmsweep::io {
namespace {

OrderedJson named_column(const std::string& name, const char* kind, std::optional<Index> column) {
  return {{"name", name},
          {"kind", kind},
          {"column", column ? OrderedJson(*column + 1) : OrderedJson()}};
}

OrderedJson variable_json(const Variable& variable) {
  OrderedJson object =
      named_column(variable.name, variable.levels.empty() ? "number" : "category", variable.column);
  if (!variable.levels.empty()) object["levels"] = variable.levels;
  if (variable.has_baseline) object["baseline"] = true;
  return object;
}

OrderedJson variables_json(const std::vector<Variable>& variables) {
  OrderedJson list = OrderedJson::array();
  for (const Variable& variable : variables) list.push_back(variable_json(variable));
  return list;
}

OrderedJson features_json(const Schema& schema) {
  const std::vector<std::string> names = schema.feature_names();
  OrderedJson list = OrderedJson::array();
  for (const Variable& input : schema.inputs) {
    if (input.levels.empty()) list.push_back(variable_json(input));
    for (Index k = input.first_indicator(); k < std::ssize(input.levels); ++k) {
      list.push_back(named_column(names[list.size()], "indicator", input.column));
      list.back()["level"] = input.levels[k];
    }
  }
  return list;
}

OrderedJson input_json(const Schema& schema) {
  OrderedJson input = {{"columns", schema.columns},
                       {"named", schema.named},
                       {"targets_named", schema.targets_named}};
  if (!std::ranges::all_of(schema.inputs, [](const Variable& own) { return own.levels.empty(); })) {
    input["variables"] = variables_json(schema.inputs);
  }
  if (schema.weights) input["weights"] = variable_json(*schema.weights);
  if (!schema.missing.empty()) input["missing"] = schema.missing;
  if (schema.has_row_names) input["row_names"] = true;
  if (schema.has_decimal_commas) input["decimal_commas"] = true;
  if (schema.libsvm) input["libsvm_first_index"] = schema.libsvm->first_index;
  return input;
}

OrderedJson classes_json(const Run& run) {
  if (!run.schema.has_text_labels()) return run.result.model.classes;
  OrderedJson names = OrderedJson::array();
  for (const double label : run.result.model.classes) names.push_back(run.schema.class_name(label));
  return names;
}

}  // namespace

std::string term_name(const Term& term, std::span<const std::string> feature_names) {
  std::string name;
  for (auto factor = term.begin(); factor != term.end();) {
    const auto next = std::upper_bound(factor, term.end(), *factor);
    if (factor != term.begin()) name += ' ';
    name += feature_names[static_cast<std::size_t>(*factor)];
    if (next - factor > 1) name += fmt::format("^{}", next - factor);
    factor = next;
  }
  return name;
}

std::vector<std::string> term_names(const Run& run) {
  const std::vector<std::string> features = run.schema.feature_names();
  std::vector<std::string> names;
  for (const Term& term : run.result.model.terms) names.push_back(term_name(term, features));
  return names;
}

std::string model_json(const Run& run) {
  const Result& result = run.result;
  OrderedJson chosen_points = OrderedJson::array();
  for (const Point& point : result.chosen_points) {
    chosen_points.push_back({{"path", point.path},
                             {"degree", point.degree},
                             {"l1_ratio", point.l1_ratio},
                             {"lambda", point.lambda}});
  }
  if (chosen_points.size() == 1) {
    chosen_points[0]["kkt"] = result.model.kkt;
    chosen_points[0]["converged"] = result.model.converged;
  }
  int degree = 1;
  for (const Point& point : result.points) degree = std::max(degree, point.degree);
  return to_text({{"format", kRunFormat},
                  {"format_version", kRunFormatVersion},
                  {"family", name_of(result.model.family)},
                  {"classes", classes_json(run)},
                  {"intercept", run.options.intercept},
                  {"degree", degree},
                  {"kkt", result.model.kkt},
                  {"converged", result.model.converged},
                  {"metric", name_of(result.metric)},
                  {"chosen", result.chosen},
                  {"chosen_points", std::move(chosen_points)},
                  {"input", input_json(run.schema)},
                  {"targets", variables_json(run.schema.targets)},
                  {"features", features_json(run.schema)},
                  {"terms", term_names(run)},
                  {"term_factors", result.model.terms}});
}

}  // namespace glmsweep::io
