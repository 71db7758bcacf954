#include "host/io/run/json_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "glmsweep/glmsweep.hpp"
#include "host/base/names.hpp"

namespace glmsweep::io {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

/// Names and levels were checked when read. File names may be any bytes, and are only a record.
std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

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

Json input_json(const Schema& schema) {
  Json input = {{"columns", schema.columns},
                {"named", schema.named},
                {"targets_named", schema.targets_named}};
  if (std::ranges::any_of(schema.inputs, [](const Variable& own) {
        return !own.levels.empty() || own.count > 1;
      })) {
    input["variables"] = variables_json(schema.inputs);
  }
  if (schema.weights) input["weights"] = variable_json(*schema.weights);
  if (!schema.missing.empty()) input["missing"] = schema.missing;
  if (schema.has_row_names) input["row_names"] = true;
  if (schema.has_decimal_commas) input["decimal_commas"] = true;
  if (schema.libsvm) input["libsvm_first_index"] = schema.libsvm->first_index;
  return input;
}

Json classes_json(const Run& run) {
  if (!run.schema.has_text_labels()) return run.result.model.classes;
  Json names = Json::array();
  for (const double label : run.result.model.classes) names.push_back(run.schema.class_name(label));
  return names;
}

Json validation_json(const Validation& validation) {
  if (const auto* k_fold = std::get_if<KFold>(&validation)) {
    return {{"kind", "k_fold"}, {"folds", k_fold->folds}};
  }
  if (const auto* holdout = std::get_if<Holdout>(&validation)) {
    return {{"kind", "holdout"}, {"fraction", holdout->fraction}};
  }
  if (const auto* series = std::get_if<TimeSeries>(&validation)) {
    return {{"kind", "time_series"}, {"folds", series->folds}};
  }
  if (std::holds_alternative<ListedSplits>(validation)) return {{"kind", "listed"}};
  if (std::holds_alternative<LeaveOneOut>(validation)) return {{"kind", "loo"}};
  return {{"kind", std::holds_alternative<FoldIds>(validation) ? "fold_ids" : "none"}};
}

/// The entry of Options::paths for each Point::path. Paths run by degree, then in the given order.
std::vector<const Path*> paths_as_run(const Options& options) {
  const std::set<int> degrees(options.degrees.begin(), options.degrees.end());
  std::multimap<int, const Path*> by_degree;
  for (const Path& path : options.paths) {
    for (const int degree : path.degree ? std::set{*path.degree} : degrees) {
      by_degree.emplace(degree, &path);
    }
  }
  std::vector<const Path*> paths;
  for (const auto& entry : by_degree) paths.push_back(entry.second);
  return paths;
}

/// The grid that ran, in the form that --grid reads.
Json grid_json(const Options& options, const Result& result) {
  const std::vector<const Path*> given = paths_as_run(options);
  Json paths = Json::array();
  const Point* previous = nullptr;
  for (const Point& point : result.points) {
    if (previous == nullptr || point.path != previous->path || point.degree != previous->degree) {
      paths.push_back({{"degree", point.degree}, {"l1_ratio", point.l1_ratio}});
      const bool has_own = !given.empty() && !given.at(point.path)->penalty_factors.empty();
      const auto& factors = has_own ? given[point.path]->penalty_factors : options.penalty_factors;
      if (!factors.empty()) paths.back()["penalty_factors"] = factors;
    }
    paths.back()["lambdas"].push_back(point.lambda);
    previous = &point;
  }
  return {{"family", name_of(result.model.family)}, {"paths", paths}};
}

bool has_automatic_lambdas(const Options& options) {
  if (options.paths.empty()) return options.lambdas.empty();
  return std::ranges::any_of(options.paths, [](const Path& path) { return path.lambdas.empty(); });
}

Json options_json(const Run& run) {
  const Options& options = run.options;
  return {{"family", name_of(run.result.model.family)},
          {"family_inferred", !options.family},
          {"intercept", options.intercept},
          {"standardize", options.standardize},
          {"validation", validation_json(options.validation)},
          {"repeats", options.repeats},
          {"seed", options.seed},
          {"metric", name_of(run.result.metric)},
          {"select", name_of(options.selection)},
          {"select_shared", options.select_shared},
          {"tol", options.tolerance_in_use()},
          {"max_iter", options.max_iterations},
          {"solver", name_of(options.solver)},
          {"precision", name_of(options.precision)},
          {"verify", options.verify},
          {"device", options.device},
          {"threads", options.threads},
          {"memory", options.memory},
          {"automatic_lambdas", has_automatic_lambdas(options)},
          {"grid", grid_json(options, run.result)}};
}

Json data_json(const Run& run) {
  const InputRequest& request = run.request;
  return {{"file", or_null(request.data.string())},
          {"format", run.source.format},
          {"rows", run.source.rows},
          {"dropped_rows", run.source.dropped_rows()},
          {"features", run.result.model.features},
          {"targets", run.schema.targets.size()},
          {"target", or_null(fmt::format("{}", fmt::join(request.targets, ",")))},
          {"y", or_null(request.y.string())},
          {"weights", or_null(request.weights)},
          {"fold_ids", or_null(request.fold_ids)},
          {"groups", or_null(request.groups)},
          {"feature_names", or_null(request.feature_names.string())},
          {"penalty_factors", or_null(request.penalty_factors)}};
}

Json test_json(const Run& run) {
  if (!run.test) return nullptr;
  return {{"file", run.request.test.string()},
          {"y", or_null(run.request.test_y.string())},
          {"rows", run.test->rows},
          {"dropped_rows", run.test->dropped_rows},
          {"weighted", run.test->weighted},
          {"metric", name_of(run.result.metric)},
          {"score", mean_of_defined(run.test->scores)},
          {"scores", run.test->scores}};
}

Json plan_json(const Result& result) {
  const Plan& plan = result.plan;
  return {
      {"device", plan.device},
      {"device_name", plan.device_name},
      {"device_reason", plan.device_reason},
      {"threads", plan.threads},
      {"memory", plan.memory},
      {"peak_memory", plan.peak_memory},
      {"streams", plan.streams},
      {"sparse", plan.is_sparse},
      {"ranks", plan.ranks},
      {"division", or_null(plan.division)},
      {"bytes_exchanged", plan.bytes_exchanged},
      {"resumed_models", plan.resumed_models},
      {"methods", plan.methods},
      {"passes", plan.passes},
      {"hessians", plan.hessians},
      {"evaluations", plan.evaluations},
      {"passes_per_model", static_cast<double>(plan.passes) / static_cast<double>(result.models)}};
}

Json seconds_json(const Run& run) {
  const Timing& seconds = run.result.seconds;
  Json phases = Json::object();
  for (const Phase& phase : seconds.phases) {
    phases[phase.name] = phases.value(phase.name, 0.0) + phase.seconds;
  }
  return {{"read", run.read_seconds},
          {"device_start", seconds.device_start},
          {"sweep", seconds.sweep},
          {"verify", seconds.verify},
          {"phases", phases}};
}

Json verification_json(const std::optional<Verification>& verification) {
  if (!verification) return nullptr;
  return {{"passed", verification->passed},
          {"models", verification->models},
          {"objective", verification->objective},
          {"prediction", verification->prediction},
          {"coefficient", verification->coefficient},
          {"kkt", verification->kkt},
          {"score", verification->score}};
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
  const bool is_joined = run.schema.has_joined_columns();
  std::string text =
      to_text({{"format", kRunFormat},
               {"format_version", is_joined ? kJoinedModelVersion : kRunFormatVersion},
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
               {"targets", variables_json(run.schema.targets)}});
  if (is_joined) return text;
  constexpr std::string_view kEnd = "\n}\n";
  text.resize(text.size() - kEnd.size());
  append_lists(run, text);
  return text += kEnd;
}

std::string run_json(const Run& run, const std::vector<std::string>& files) {
  const Result& result = run.result;
  return to_text({{"format", kRunFormat},
                  {"format_version", kRunFormatVersion},
                  {"version", version()},
                  {"device", result.plan.device},
                  {"models", result.models},
                  {"points", result.points.size()},
                  {"splits", result.splits},
                  {"sigma2", result.sigma2},
                  {"test", test_json(run)},
                  {"warnings", result.warnings},
                  {"verification", verification_json(result.verification)},
                  {"seconds", seconds_json(run)},
                  {"plan", plan_json(result)},
                  {"files", files},
                  {"data", data_json(run)},
                  {"options", options_json(run)}});
}

}  // namespace glmsweep::io
