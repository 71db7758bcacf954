#include "host/cli/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/io/cell.hpp"
#include "host/io/names.hpp"

namespace glmsweep::cli {
namespace {

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_data(const io::Run& run, std::string_view format) {
  return fmt::format("{}: {}, {} ({})", run.request.data.filename().string(),
                     counted(run.schema.rows, "row"),
                     counted(std::ssize(run.schema.features), "feature"), format);
}

std::string describe_target(const io::Run& run) {
  const io::Variable& target = run.schema.target;
  std::string text = !target.column     ? run.request.y.filename().string()
                     : run.schema.named ? io::quote(target.name)
                                        : fmt::format("column {}", *target.column + 1);
  if (!run.request.weights.empty()) text += ", weighted by " + run.request.weights;
  return text;
}

std::string describe_family(const io::Run& run) {
  const Model& model = run.result.model;
  std::string text = io::name_of(model.family);
  if (!run.options.family) text += " (inferred)";
  if (model.classes.size() == 2) {
    text += fmt::format(", class {} against {}", model.classes[1], model.classes[0]);
  }
  return text;
}

std::string describe_grid(const io::Run& run) {
  const Result& result = run.result;
  const bool holdout = std::holds_alternative<Holdout>(run.options.validation);
  return fmt::format(
      "{} = {} × {}", counted(result.models, "model"), counted(std::ssize(result.points), "point"),
      result.splits == 0 ? "the full fit"
                         : fmt::format("({} + the full fit)",
                                       counted(result.splits, holdout ? "hold-out" : "fold")));
}

std::string describe_choice(const io::Run& run, const Point& point) {
  return fmt::format("lambda {:.6g}, degree {} ({})", point.lambda, point.degree,
                     run.result.splits == 0
                         ? "the last point"
                         : fmt::format("by {}", io::name_of(run.options.selection)));
}

std::string describe_score(const Result& result, const Point& point) {
  std::string text = fmt::format("{}: ", io::metric_of(result.model.family));
  if (result.splits > 0) {
    text += fmt::format("{} {:.6g}", result.splits == 1 ? "hold-out" : "CV", point.cv_mean);
    text += std::isnan(point.cv_se) ? ", " : fmt::format(" ± {:.3g}, ", point.cv_se);
  }
  return text + fmt::format("training {:.6g}", point.train_mean);
}

std::string describe_certificate(const io::Run& run) {
  const Result& result = run.result;
  const Index converged = std::count_if(result.points.begin(), result.points.end(),
                                        [](const Point& point) { return point.converged; });
  return fmt::format("{} on all rows, kkt {:.2g} (tolerance {:g}); {} of {} converged in every fit",
                     result.model.converged ? "converged" : "NOT CONVERGED", result.model.kkt,
                     run.options.tolerance, converged, counted(std::ssize(result.points), "point"));
}

std::string describe_verification(const Verification& check) {
  return fmt::format(
      "{} on {}; recomputed kkt {:.2g}; largest differences: objective {:.2g}, prediction {:.2g}, "
      "coefficient {:.2g}",
      check.passed ? "passed" : "FAILED", counted(check.models, "model"), check.kkt,
      check.objective, check.prediction, check.coefficient);
}

std::string describe_time(const io::Run& run) {
  const Timing& seconds = run.result.seconds;
  std::string text = fmt::format("sweep {:.3f} s, read {:.3f} s, device start {:.3f} s",
                                 seconds.sweep, run.read_seconds, seconds.device_start);
  if (run.result.verification) text += fmt::format(", verify {:.3f} s", seconds.verify);
  return text;
}

}  // namespace

std::string summary(const io::Run& run, std::string_view format, const io::FilePath& out) {
  const Result& result = run.result;
  const Plan& plan = result.plan;
  const Point& point = result.points.at(static_cast<std::size_t>(result.chosen.at(0)));
  std::string text;
  const auto line = [&](std::string_view label, const std::string& value) {
    text += fmt::format("{:<12} {}\n", label, value);
  };
  line("data", describe_data(run, format));
  line("target", describe_target(run));
  line("family", describe_family(run));
  line("grid", describe_grid(run));
  line("chosen", describe_choice(run, point));
  line("score", describe_score(result, point));
  if (!result.sigma2.empty()) line("sigma²", fmt::format("{:.6g}", result.sigma2.front()));
  line("certificate", describe_certificate(run));
  if (result.verification) line("verify", describe_verification(*result.verification));
  line("device", fmt::format("{}, {} ({})", plan.device, plan.device_name, plan.device_reason));
  line("time", describe_time(run));
  line("written to", out.string());
  return text;
}

}  // namespace glmsweep::cli
