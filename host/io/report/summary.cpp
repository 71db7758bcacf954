#include "host/io/report/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>

#include "host/io/report/resampling_summary.hpp"
#include "host/io/run/json_files.hpp"
#include "host/io/text/cell.hpp"
#include "host/io/text/pipes.hpp"

namespace glmsweep::io {
namespace {

std::string describe_splits(const Run& run) {
  const Validation& validation = run.options.validation;
  const Result& result = run.result;
  const char* noun = "fold";
  if (std::holds_alternative<Holdout>(validation)) noun = "hold-out";
  if (std::holds_alternative<TimeSeries>(validation)) noun = "time-series fold";
  if (std::holds_alternative<LeaveOneOut>(validation)) noun = "left-out row";
  if (std::holds_alternative<ListedSplits>(validation))
    return counted(result.splits, "listed split");
  std::string text = counted(result.splits / result.repeats, noun);
  const bool deals_groups =
      std::holds_alternative<KFold>(validation) || std::holds_alternative<Holdout>(validation);
  if (const std::vector<Index>& groups = run.options.groups; deals_groups && !groups.empty()) {
    text += " of " + counted(std::ranges::max(groups) + 1, "group");
  }
  if (result.repeats > 1) text += fmt::format(" × {} repeats", result.repeats);
  return text;
}

std::string describe_grid(const Run& run) {
  const std::optional<Dataset>& fixed = run.options.validation_set;
  const Result& result = run.result;
  std::string text = fmt::format(
      "{} = {} × {}", counted(result.models, "model"), counted(std::ssize(result.points), "point"),
      result.splits == 0 || fixed ? "the full fit"
                                  : fmt::format("({} + the full fit)", describe_splits(run)));
  if (result.chosen.size() > 1) text += fmt::format(" × {} targets", result.chosen.size());
  if (!fixed) return text;
  return text + fmt::format(", scored on {} of {}",
                            counted(fixed->x().rows(),
                                    fixed->weights().rows() > 0 ? "weighted row" : "row"),
                            short_name(run.request.validation));
}

/// One member of each target's chosen point.
template <class T>
std::vector<double> chosen_values(const Result& result, T Point::*member) {
  std::vector<double> values;
  for (const Point& point : result.chosen_points) {
    values.push_back(static_cast<double>(point.*member));
  }
  return values;
}

bool has_l1_penalty(const Result& result) {
  return std::ranges::any_of(result.points, [](const Point& point) { return point.l1_ratio > 0; });
}

std::string describe_choice(const Run& run) {
  const Result& result = run.result;
  const Options& options = run.options;
  std::string text = "lambda " + describe_spread(chosen_values(result, &Point::lambda), true);
  if (has_l1_penalty(result)) {
    text += ", l1-ratio " + describe_spread(chosen_values(result, &Point::l1_ratio));
  }
  text += ", degree " + describe_spread(chosen_values(result, &Point::degree));
  // Paths that differ only in their factors have nothing else to be told apart by.
  if (!result.bands.empty() || std::ranges::any_of(options.paths, [](const Path& path) {
        return !path.penalty_factors.empty();
      })) {
    text += ", path " + describe_spread(chosen_values(result, &Point::path));
  }
  if (result.splits == 0) return text + " (the last point)";
  const char* scope = options.select_shared ? ", for all targets" : ", for each target";
  const bool could_be_simpler =
      options.selection == Selection::one_se &&
      std::ranges::max(chosen_values(result, &Point::degree)) > result.points.front().degree;
  return text + fmt::format(" (by {}{}){}", name_of(options.selection),
                            result.chosen.size() > 1 ? scope : "",
                            could_be_simpler ? "; --select simplest also tries lower degrees" : "");
}

std::string describe_sparsity(const Result& result) {
  const Model& model = result.model;
  const Index outputs_a_target = model.outputs() / std::ssize(result.chosen_points);
  Index nonzero = 0;
  Index coefficients = 0;
  for (const Point& point : result.chosen_points) {
    const auto in_model = [&](const Term& term) { return std::ssize(term) <= point.degree; };
    const auto end = std::ranges::partition_point(model.terms, in_model);
    nonzero += point.nonzero;
    coefficients += outputs_a_target * (end - model.terms.begin());
  }
  return fmt::format("{} of {}", nonzero, counted(coefficients, "coefficient"));
}

/// Empty if the model has none.
std::string describe_intercept(const Run& run) {
  constexpr Index kMaxListed = 4;
  if (!run.has_intercept()) return {};
  const Model& model = run.result.model;
  std::vector<double> values;
  for (Index k = 0; k < model.outputs(); ++k)
    values.push_back(model.coefficients[k * (1 + std::ssize(model.terms))]);
  if (model.outputs() == 1 || model.outputs() > kMaxListed) return describe_spread(values, true);
  std::vector<std::string> parts;
  for (size_t k = 0; k < values.size(); ++k) {
    parts.push_back(fmt::format("{:.6g} for {}", values[k],
                                model.classes.empty()
                                    ? quote(run.schema.targets[k].name)
                                    : "class " + shown_class(run.schema, model.classes[k])));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Empty without groups.
std::string describe_groups(const Run& run) {
  const std::vector<Index>& groups = run.options.feature_groups;
  const Model& model = run.result.model;
  const char* across = "each term's coefficients in all classes are selected together";
  if (groups.empty()) return run.options.group_classes ? across : "";
  // The first terms are the features themselves.
  std::set<Index> used;
  const size_t width = 1 + model.terms.size();
  for (size_t first = 0; first < model.coefficients.size(); first += width) {
    for (size_t j = 0; j < std::min(groups.size(), width - 1); ++j) {
      if (model.coefficients[first + 1 + j] != 0) used.insert(groups[j]);
    }
  }
  return fmt::format("{} of {} in the model{}", used.size(),
                     counted(std::ssize(std::set(groups.begin(), groups.end())), "feature group"),
                     run.options.group_classes ? fmt::format("; {}", across) : "");
}

/// Empty without bounds.
std::string describe_bounds(const Run& run) {
  const Options& options = run.options;
  if (options.lower.empty() && options.upper.empty()) return {};
  const Model& model = run.result.model;
  const auto bound = [](const std::vector<double>& bounds, size_t term) {
    if (bounds.size() == 1) return bounds[0];
    return term < bounds.size() ? bounds[term] : NAN;
  };
  Index bounded = 0;
  Index reached = 0;
  const size_t width = 1 + model.terms.size();
  for (size_t k = 0; k < model.coefficients.size(); ++k) {
    if (k % width == 0) continue;
    const double low = bound(options.lower, k % width - 1);
    const double high = bound(options.upper, k % width - 1);
    // A bound comes back from the solver's units with a rounding error.
    const auto is_at = [&](double limit) {
      return std::isfinite(limit) &&
             std::abs(model.coefficients[k] - limit) <= 1e-12 * std::abs(limit);
    };
    bounded += std::isfinite(low) || std::isfinite(high) ? 1 : 0;
    reached += is_at(low) || is_at(high) ? 1 : 0;
  }
  return fmt::format("{} of {} at a bound", reached, counted(bounded, "bounded coefficient"));
}

/// Empty without bands.
std::string describe_bands(const Run& run) {
  constexpr size_t kMaxListed = 6;
  std::vector<std::string> parts;
  for (const auto& [name, weight] : mean_band_weights(run)) {
    if (parts.size() > kMaxListed) break;
    parts.push_back(
        parts.size() == kMaxListed
            ? "..."
            : fmt::format("{:.3g} for {}", weight,
                          run.schema.band_names.empty() ? "band " + name : quote(name)));
  }
  if (parts.empty()) return {};
  return fmt::format("{} {}", run.result.chosen.size() > 1 ? "mean weight" : "weight",
                     fmt::join(parts, ", "));
}

/// Such as "CV 0.25 ± 0.01". `errors` has each target's standard error.
std::string describe_estimate(const Run& run, double score, std::span<const double> errors = {}) {
  const Options& options = run.options;
  const Index splits = run.result.splits;
  const bool is_holdout = splits == 1 || std::holds_alternative<Holdout>(options.validation);
  const char* rows = splits == 0              ? "training"
                     : options.validation_set ? "validation"
                     : is_holdout             ? "hold-out"
                                              : "CV";
  // The mean of several targets' standard errors is not the standard error of their mean.
  const bool has_error = errors.size() == 1 && !std::isnan(errors[0]);
  return fmt::format("{} {:.6g}{}", rows, score,
                     has_error ? fmt::format(" ± {:.3g}", errors[0]) : "");
}

std::string describe_score(const Run& run) {
  const Result& result = run.result;
  const auto mean = [&](double Point::*score) {
    return mean_of_defined(chosen_values(result, score));
  };
  std::string text = metric_label(result) + ": ";
  if (result.splits > 0)
    text +=
        describe_estimate(run, mean(&Point::cv_mean), chosen_values(result, &Point::cv_se)) + ", ";
  return text + fmt::format("training {:.6g}", mean(&Point::train_mean));
}

/// Empty without classes.
std::string describe_accuracy(const Run& run) {
  const Result& result = run.result;
  if (result.model.classes.empty()) return {};
  const std::optional<double> accuracy = run.accuracy();
  if (!accuracy) return "not measured; add error to the metrics to get it";
  return describe_estimate(run, *accuracy);
}

std::string describe_test(const Run& run, const TestScore& test) {
  std::vector<std::string> others;
  if (test.accuracy) others.push_back(fmt::format("accuracy {:.6g}", *test.accuracy));
  for (size_t k = 0; k < test.others.size(); ++k) {
    others.push_back(
        fmt::format("{} {:.6g}", name_of(run.result.other_scores.at(k).metric), test.others[k]));
  }
  return fmt::format(
      "{}: {:.6g} on {} of {}{}{}{}", metric_label(run.result), mean_of_defined(test.scores),
      counted(test.rows, test.weighted ? "weighted row" : "row"), short_name(run.request.test),
      test.dropped_rows > 0 ? fmt::format("; {} dropped", counted(test.dropped_rows, "row")) : "",
      others.empty() ? "" : "; ", fmt::join(others, ", "));
}

std::string describe_certificate(const Run& run) {
  const Result& result = run.result;
  const Index converged = std::ranges::count(result.points, true, &Point::converged);
  return fmt::format(
      "{} on all rows, kkt {:.2g} (tolerance {:g}{}); {} of {} converged in every fit",
      result.model.converged ? "converged" : "NOT CONVERGED", result.model.kkt,
      run.options.tolerance_in_use(),
      run.options.precision == Precision::float32 ? ", single precision" : "", converged,
      counted(std::ssize(result.points), "point"));
}

std::string describe_verification(const Verification& check) {
  return fmt::format(
      "{} on {}; recomputed kkt {:.2g}; largest differences: score {:.2g}, objective {:.2g}, "
      "prediction {:.2g}, coefficient {:.2g}",
      check.passed ? "passed" : "FAILED", counted(check.models, "model"), check.kkt, check.score,
      check.objective, check.prediction, check.coefficient);
}

std::string describe_time(const Run& run) {
  const Timing& seconds = run.result.seconds;
  std::string text = fmt::format("sweep {:.3f} s, read {:.3f} s, device start {:.3f} s",
                                 seconds.sweep, run.read_seconds, seconds.device_start);
  if (run.result.verification) text += fmt::format(", verify {:.3f} s", seconds.verify);
  return text;
}

}  // namespace

std::vector<SummaryLine> summarise(const Run& run) {
  const Result& result = run.result;
  const Plan& plan = result.plan;
  std::vector<SummaryLine> lines = summarise_input(run);
  const auto line = [&](const char* label, std::string value) {
    if (!value.empty()) lines.push_back({label, std::move(value)});
  };
  line("grid", describe_grid(run));
  line("chosen", describe_choice(run));
  if (has_l1_penalty(result)) line("non-zero", describe_sparsity(result));
  line("intercept", describe_intercept(run));
  line("groups", describe_groups(run));
  line("bounds", describe_bounds(run));
  line("bands", describe_bands(run));
  line("score", describe_score(run));
  for (const OtherScores& other : result.other_scores) {
    line("", fmt::format("{}: {}", name_of(other.metric),
                         describe_estimate(run, mean_of_defined(other.chosen), other.chosen_se)));
  }
  line("accuracy", describe_accuracy(run));
  if (run.test) line("test", describe_test(run, *run.test));
  std::ranges::move(summarise_resampling(run), std::back_inserter(lines));
  if (!result.sigma2.empty()) line("sigma²", describe_spread(result.sigma2, true));
  line("certificate", describe_certificate(run));
  if (result.verification) line("verify", describe_verification(*result.verification));
  line("device", fmt::format("{}, {} ({})", plan.device, plan.device_name, plan.device_reason));
  if (plan.ranks > 1) line("ranks", fmt::format("{}, dividing the {}", plan.ranks, plan.division));
  if (plan.streams) {
    line("memory", fmt::format("the data was streamed through {:.0f} MiB",
                               static_cast<double>(plan.memory) / 0x1p20));
  }
  if (plan.resumed_models > 0) line("resumed", counted(plan.resumed_models, "finished model"));
  line("time", describe_time(run));
  return lines;
}

std::string describe_spread(std::vector<double> values, bool with_median) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return "undefined";
  std::ranges::sort(values);
  std::string text = fmt::format("{:.6g}", values.front());
  if (values.front() == values.back()) return text;
  text += fmt::format(" to {:.6g}", values.back());
  if (with_median && values.size() > 2) {
    text += fmt::format(" (median {:.6g})", values[values.size() / 2]);
  }
  return text;
}

std::string metric_label(const Result& result) {
  return fmt::format("{}{}", name_of(result.metric),
                     result.chosen.size() > 1 ? ", mean over targets" : "");
}

std::string shown_number(double value, int digits) {
  if (std::isnan(value)) return "-";
  const std::string text = fmt::format("{:.{}g}", value, digits);
  // 114250 is shorter than 1.1425e+05, and easier to compare with its neighbours.
  const bool is_better_whole = std::abs(value) < 1e7 && text.find("e+") != std::string::npos;
  return is_better_whole ? fmt::format("{:.0f}", value) : text;
}

std::vector<std::pair<std::string, double>> mean_band_weights(const Run& run) {
  const size_t targets = run.result.chosen.size();
  std::vector<std::pair<std::string, double>> means;
  for (size_t k = 0; k < run.result.bands.size(); ++k) {
    double sum = 0;
    for (size_t t = 0; t < targets; ++t) sum += run.chosen_band_weights(t)[k];
    means.emplace_back(run.band_name(k), sum / static_cast<double>(targets));
  }
  std::ranges::stable_sort(means, std::greater(), &std::pair<std::string, double>::second);
  return means;
}

std::vector<NamedCoefficient> name_traces(const Run& run) {
  const Model& model = run.result.model;
  std::vector<NamedCoefficient> named;
  for (const Trace& trace : run.result.traces) {
    const double value =
        model.coefficients[trace.output * (1 + std::ssize(model.terms)) + 1 + trace.term];
    std::string name = printable(term_name(model.terms[trace.term], run.schema));
    if (run.traits().is_softmax) {
      name += " for class " + printable(run.schema.class_name(model.classes[trace.output]));
    }
    named.push_back({std::move(name), value, value * run.result.term_scales[trace.term]});
  }
  return named;
}

}  // namespace glmsweep::io
