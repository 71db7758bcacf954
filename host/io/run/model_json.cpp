// Writes model.json, and names the terms.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/io/input/family_json.hpp"
#include "host/io/run/json_files.hpp"
#include "host/io/run/json_text.hpp"

namespace glmsweep::io {
namespace {

using Json = OrderedJson;

Json named_column(const std::string& name, const char* kind, std::optional<Index> column) {
  return {{"name", name}, {"kind", kind}, {"column", column ? Json(*column + 1) : Json()}};
}

Json variable_json(const Variable& variable) {
  Json object =
      named_column(variable.name, variable.levels.empty() ? "number" : "category", variable.column);
  if (!variable.levels.empty()) object["levels"] = variable.levels;
  if (variable.has_baseline) object["baseline"] = true;
  if (variable.count > 1) object["count"] = variable.count;
  return object;
}

Json variables_json(const std::vector<Variable>& variables) {
  Json list = Json::array();
  for (const Variable& variable : variables) list.push_back(variable_json(variable));
  return list;
}

/// The lists with an entry for each feature or term, as the last members of model.json. They may be
/// long, so they are written directly, an entry a line.
void append_lists(const Run& run, std::string& text) {
  const auto out = std::back_inserter(text);
  const auto quoted = [](const std::string& word) {
    return Json(word).dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  const char* separator = "";
  const auto open = [&](const char* key) {
    fmt::format_to(out, ",\n  \"{}\": [", key);
    separator = "\n    ";
  };
  const auto next = [&] { text += std::exchange(separator, ",\n    "); };
  std::vector<std::string> names = run.schema.feature_names();
  for (std::string& name : names) name = quoted(name);

  open("features");
  auto name = names.begin();
  for (const Variable& input : run.schema.inputs) {
    for (Index k = 0; k < input.width(); ++k) {
      next();
      fmt::format_to(out, R"({{"name": {}, "kind": "{}", "column": {})", *name++,
                     input.levels.empty() ? "number" : "indicator", input.column.value_or(0) + 1);
      if (!input.levels.empty())
        text += ", \"level\": " + quoted(input.levels[input.first_indicator() + k]);
      text += '}';
    }
  }
  text += "\n  ]";
  open("terms");
  for (const Term& term : run.result.model.terms) {
    next();
    text += term.size() == 1 ? names[term[0]] : quoted(term_name(term, run.schema));
  }
  text += "\n  ]";
  open("term_factors");
  for (const Term& term : run.result.model.terms) {
    next();
    fmt::format_to(out, "[{}]", fmt::join(term, ", "));
  }
  text += "\n  ]";
}

/// The options that were given for a text file, and what `predict` needs to judge whether they
/// suit another.
void add_layout(const Run& run, Json& input) {
  const TextOptions& text = run.request.text;
  if (!text.encoding.empty()) input["encoding"] = text.encoding;
  if (text.header) input["header"] = *text.header;
  if (text.skip) input["skip"] = *text.skip;
  for (const auto& [name, mark] : kSeparatorNames) {
    const bool was_found =
        mark != ',' && run.source.format.starts_with(fmt::format("{}-separated", name));
    if (text.separator != mark && !was_found) continue;
    input["separator"] = name;
    if (mark == ';' && run.source.decimal == '.') input["decimal_points"] = true;
  }
  for (const auto& [name, mark] : kDecimalNames) {
    if (text.decimal == mark) input["decimal"] = name;
  }
}

Json input_json(const Run& run) {
  const Schema& schema = run.schema;
  Json input = {{"columns", schema.columns},
                {"named", schema.named},
                {"targets_named", schema.targets_named}};
  if (std::ranges::any_of(schema.inputs, [](const Variable& own) {
        return !own.levels.empty() || own.count > 1;
      })) {
    input["variables"] = variables_json(schema.inputs);
  }
  if (schema.weights) input["weights"] = variable_json(*schema.weights);
  for (const auto& [name, variable] : schema.extras) {
    if (!variable.name.empty()) input[name] = variable_json(variable);
  }
  if (!schema.missing.empty()) input["missing"] = schema.missing;
  if (schema.has_row_names) input["row_names"] = true;
  if (schema.has_decimal_commas) input["decimal_commas"] = true;
  if (schema.libsvm) input["libsvm_first_index"] = schema.libsvm->first_index;
  add_layout(run, input);
  return input;
}

Json classes_json(const Run& run) {
  if (!run.schema.has_text_labels()) return run.result.model.classes;
  Json names = Json::array();
  for (const double label : run.result.model.classes) names.push_back(run.schema.class_name(label));
  return names;
}

/// The earliest format whose readers predict this model rightly.
int format_version_of(const Run& run) {
  const Model& model = run.result.model;
  if (run.traits().has_log_link || model.has_offset || model.has_exposure)
    return kLinkedModelVersion;
  return run.schema.has_joined_columns() ? kJoinedModelVersion : kRunFormatVersion;
}

}  // namespace

std::string term_name(const Term& term, const Schema& schema) {
  std::string name;
  for (auto factor = term.begin(); factor != term.end();) {
    const auto next = std::upper_bound(factor, term.end(), *factor);
    if (factor != term.begin()) name += ' ';
    name += schema.feature_name(*factor);
    if (next - factor > 1) name += fmt::format("^{}", next - factor);
    factor = next;
  }
  return name;
}

std::vector<std::string> term_names(const Run& run) {
  const std::vector<std::string> features = run.schema.feature_names();
  std::vector<std::string> names;
  for (const Term& term : run.result.model.terms)
    names.push_back(term.size() == 1 ? features[term[0]] : term_name(term, run.schema));
  return names;
}

std::string model_json(const Run& run) {
  const Result& result = run.result;
  Json chosen_points = Json::array();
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
  Json root = {{"format", kRunFormat}, {"format_version", format_version_of(run)}};
  root.update(family_json(result.model.family, result.model.family_parameters));
  for (const auto& entry : run.schema.extras) root["has_" + entry.first] = true;
  root.update({{"classes", classes_json(run)},
               {"intercept", run.has_intercept()},
               {"degree", degree},
               {"kkt", result.model.kkt},
               {"converged", result.model.converged},
               {"metric", name_of(result.metric)},
               {"chosen", result.chosen},
               {"chosen_points", std::move(chosen_points)},
               {"input", input_json(run)},
               {"targets", variables_json(run.schema.targets)}});
  std::string text = to_text(root);
  if (run.schema.has_joined_columns()) return text;
  constexpr std::string_view kEnd = "\n}\n";
  text.resize(text.size() - kEnd.size());
  append_lists(run, text);
  return text += kEnd;
}

}  // namespace glmsweep::io
