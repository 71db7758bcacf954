// Writes run.json.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "glmsweep/glmsweep.hpp"
#include "host/io/input/family_json.hpp"
#include "host/io/run/json_files.hpp"
#include "host/io/run/json_text.hpp"
#include "host/io/run/resampling_files.hpp"

namespace glmsweep::io {
namespace {

using Json = OrderedJson;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class T>
Json or_null(const std::vector<T>& values) {
  return values.empty() ? Json() : Json(values);
}

/// Adds the column or file that was given for each extra.
Json with_extras(Json object, const detail::ByExtra<std::string>& given) {
  for (const detail::ExtraName& extra : detail::kExtraNames)
    object[extra.name] = given.contains(extra.name) ? Json(given.at(extra.name)) : Json();
  return object;
}

Json class_weights_json(const Run& run) {
  if (run.options.class_weights.balanced) return "balanced";
  Json weights;
  for (const auto& [label, weight] : run.options.class_weights.of_labels)
    weights[run.schema.class_name(label)] = weight;
  return weights;
}

Json band_names_json(const Run& run) {
  return run.schema.band_names.empty() ? Json(run.result.bands) : Json(run.schema.band_names);
}

Json validation_json(const Run& run) {
  if (const std::optional<Dataset>& set = run.options.validation_set) {
    return with_extras({{"kind", "fixed"},
                        {"file", run.request.validation.string()},
                        {"y", or_null(run.request.validation_y.string())},
                        {"rows", set->x().rows()}},
                       run.request.validation_extras);
  }
  const Validation& validation = run.options.validation;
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

/// The grid that ran, in the form that --grid reads. Bands run each of its paths with every set of
/// weights, so of those runs only the first is listed.
Json grid_json(const Options& options, const Result& result) {
  const std::vector<const Path*> given = paths_as_run(options);
  Json paths = Json::array();
  const Point* previous = nullptr;
  const int samples = options.bands.empty() ? 1 : options.band_samples;
  for (const Point& point : result.points) {
    if (point.path % samples != 0) continue;
    if (previous == nullptr || point.path != previous->path || point.degree != previous->degree) {
      paths.push_back({{"degree", point.degree}, {"l1_ratio", point.l1_ratio}});
      const Path* own = given.empty() ? nullptr : given.at(point.path / samples);
      const bool has_own = own != nullptr && !own->penalty_factors.empty();
      const auto& factors = has_own ? own->penalty_factors : options.penalty_factors;
      if (!factors.empty()) paths.back()["penalty_factors"] = factors;
    }
    paths.back()["lambdas"].push_back(point.lambda);
    previous = &point;
  }
  Json grid = family_json(result.model.family, options.family_parameters);
  grid["paths"] = std::move(paths);
  return grid;
}

bool has_automatic_lambdas(const Options& options) {
  if (options.paths.empty()) return options.lambdas.empty();
  return std::ranges::any_of(options.paths, [](const Path& path) { return path.lambdas.empty(); });
}

Json options_json(const Run& run) {
  const Options& options = run.options;
  std::vector<std::string> other_metrics;
  for (const Metric metric : options.other_metrics) other_metrics.push_back(name_of(metric));
  Json object = family_json(run.result.model.family, options.family_parameters);
  object.update({{"family_inferred", !options.family},
                 {"class_weight", class_weights_json(run)},
                 {"intercept", run.has_intercept()},
                 {"standardize", options.standardize},
                 {"lower", or_null(options.lower)},
                 {"upper", or_null(options.upper)},
                 {"feature_groups", or_null(options.feature_groups)},
                 {"group_classes", options.group_classes},
                 {"bands", or_null(options.bands)},
                 {"band_samples", options.band_samples},
                 {"validation", validation_json(run)},
                 {"repeats", options.repeats},
                 {"seed", options.seed},
                 {"metric", name_of(run.result.metric)},
                 {"other_metrics", other_metrics},
                 {"select", name_of(options.selection)},
                 {"select_shared", options.select_shared},
                 {"permutations", options.permutations},
                 {"stability", options.stability},
                 {"stability_threshold", options.stability_threshold},
                 {"bootstrap", options.bootstrap},
                 {"nested", options.nested},
                 {"standard_errors", name_of(options.standard_errors)},
                 {"confidence", options.confidence},
                 {"tol", options.tolerance_in_use()},
                 {"max_iter", options.max_iterations},
                 {"solver", name_of(options.solver)},
                 {"precision", name_of(options.precision)},
                 {"verify", options.verify},
                 {"device", options.device},
                 {"threads", options.threads},
                 {"memory", options.memory},
                 {"automatic_lambdas", has_automatic_lambdas(options)},
                 {"grid", grid_json(options, run.result)}});
  return object;
}

Json data_json(const Run& run) {
  const InputRequest& request = run.request;
  return with_extras({{"file", or_null(request.data.string())},
                      {"format", run.source.format},
                      {"rows", run.source.rows},
                      {"dropped_rows", run.source.dropped_rows()},
                      {"features", run.result.model.features},
                      {"targets", run.schema.target_count()},
                      {"target", or_null(fmt::format("{}", fmt::join(request.targets, ",")))},
                      {"y", or_null(request.y.string())},
                      {"weights", or_null(request.weights)},
                      {"fold_ids", or_null(request.fold_ids)},
                      {"groups", or_null(request.groups)},
                      {"feature_names", or_null(request.feature_names.string())},
                      {"penalty_factors", or_null(request.penalty_factors)},
                      {"lower", or_null(request.lower)},
                      {"upper", or_null(request.upper)},
                      {"feature_groups", or_null(request.feature_groups)},
                      {"bands", or_null(request.bands.string())}},
                     request.extras);
}

Json test_json(const Run& run) {
  if (!run.test) return nullptr;
  Json others = Json::object();
  for (std::size_t k = 0; k < run.test->others.size(); ++k)
    others[name_of(run.result.other_scores.at(k).metric)] = run.test->others[k];
  return with_extras({{"file", run.request.test.string()},
                      {"y", or_null(run.request.test_y.string())},
                      {"rows", run.test->rows},
                      {"dropped_rows", run.test->dropped_rows},
                      {"weighted", run.test->weighted},
                      {"metric", name_of(run.result.metric)},
                      {"score", mean_of_defined(run.test->scores)},
                      {"scores", run.test->scores},
                      {"other_scores", others},
                      {"accuracy", run.test->accuracy.value_or(NAN)}},
                     run.request.test_extras);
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

std::string run_json(const Run& run, const std::vector<std::string>& files) {
  const Result& result = run.result;
  Json object = {{"format", kRunFormat},
                 {"format_version", kRunFormatVersion},
                 {"version", version()},
                 {"device", result.plan.device},
                 {"models", result.models},
                 {"points", result.points.size()},
                 {"splits", result.splits},
                 {"sigma2", result.sigma2},
                 {"bands", band_names_json(run)},
                 {"test", test_json(run)},
                 {"accuracy", run.accuracy().value_or(NAN)}};
  object.update(resampling_json(result));
  object.update({{"warnings", result.warnings},
                 {"verification", verification_json(result.verification)},
                 {"seconds", seconds_json(run)},
                 {"plan", plan_json(result)},
                 {"files", files},
                 {"data", data_json(run)},
                 {"options", options_json(run)}});
  return to_text(object);
}

}  // namespace glmsweep::io
