#include "host/io/run/run_json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "glmsweep/glmsweep.hpp"
#include "host/base/names.hpp"
#include "host/io/run/json_text.hpp"

namespace glmsweep::io {
namespace {

OrderedJson validation_json(const Validation& validation) {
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

/// The entry of Options::paths behind each Point::path: those go by degree, then as given.
std::vector<const Path*> paths_as_run(const Options& options) {
  const std::set<int> degrees(options.degrees.begin(), options.degrees.end());
  std::multimap<int, const Path*> by_degree;
  for (const Path& path : options.paths) {
    for (const int degree : path.degree ? std::set{*path.degree} : degrees) {
      by_degree.emplace(degree, &path);
    }
  }
  std::vector<const Path*> paths;
  paths.reserve(by_degree.size());
  for (const auto& entry : by_degree) paths.push_back(entry.second);
  return paths;
}

/// The grid that ran, in the form that --grid reads.
OrderedJson grid_json(const Options& options, const Result& result) {
  const std::vector<const Path*> given = paths_as_run(options);
  OrderedJson paths = OrderedJson::array();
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

OrderedJson options_json(const Run& run) {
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

OrderedJson data_json(const Run& run) {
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
          {"penalty_factors", or_null(request.penalty_factors)}};
}

OrderedJson test_json(const Run& run) {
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

OrderedJson plan_json(const Result& result) {
  const Plan& plan = result.plan;
  return {
      {"device", plan.device},
      {"device_name", plan.device_name},
      {"device_reason", plan.device_reason},
      {"threads", plan.threads},
      {"memory", plan.memory},
      {"peak_memory", plan.peak_memory},
      {"streams", plan.streams},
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

OrderedJson seconds_json(const Run& run) {
  const Timing& seconds = run.result.seconds;
  OrderedJson phases = OrderedJson::object();
  for (const Phase& phase : seconds.phases) {
    phases[phase.name] = phases.value(phase.name, 0.0) + phase.seconds;
  }
  return {{"read", run.read_seconds},
          {"device_start", seconds.device_start},
          {"sweep", seconds.sweep},
          {"verify", seconds.verify},
          {"phases", phases}};
}

OrderedJson verification_json(const std::optional<Verification>& verification) {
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
