#include "host/io/report/resampling_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/base/names.hpp"
#include "host/io/run/json_files.hpp"
#include "host/io/run/resampling.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

std::string per_cent(double share) { return fmt::format("{:.6g}%", 100 * share); }

std::string describe_nested(const Result& result, const Nested& nested) {
  return fmt::format("{}: {:.6g}{} on {}, each held out from a whole search", metric_label(result),
                     nested.mean, std::isnan(nested.se) ? "" : fmt::format(" ± {:.3g}", nested.se),
                     counted(std::ssize(nested.scores), "outer fold"));
}

std::string describe_permutations(const Permutations& permutations) {
  constexpr double kLevel = 0.05;
  const Index targets = std::ssize(permutations.p_values);
  const Index shuffles = std::ssize(permutations.scores) / targets;
  const double p_value = overall_p_value(permutations);
  std::string text = fmt::format("{:.3g}{}, from {} of y", p_value,
                                 targets > 1 ? " for the test that no target is predictable" : "",
                                 counted(shuffles, "shuffle"));
  // p is a whole multiple of 1 / (1 + shuffles).
  if (p_value * static_cast<double>(1 + shuffles) < 1.5) text += " (none scored as well)";
  if (targets == 1) return text;
  const auto is_significant = [](double p) { return p <= kLevel; };
  return text +
         fmt::format("; {} of {} targets with a family-wise p of {} or less",
                     std::ranges::count_if(permutations.family_wise_p_values, is_significant),
                     targets, kLevel);
}

std::string describe_stability(const Run& run, const Stability& stability) {
  constexpr Index kMaxListed = 10;
  const Index stable = count_stable(stability);
  std::vector<std::string> names;
  for (const Index term : most_stable_terms(stability, std::min(stable, kMaxListed)))
    names.push_back(quote(term_name(run.result.model.terms[term], run.schema)));
  if (stable > kMaxListed)
    names.push_back(fmt::format("and {} more in stability.csv", stable - kMaxListed));
  const double bound = stability.false_selections[stability.point];
  const bool is_loose = stable > 0 && bound >= static_cast<double>(stable);
  return fmt::format(
      "{} of {} in at least {} of {}, with at most {:.3g} false selections expected{}{}{}", stable,
      counted(std::ssize(stability.highest), "term"), per_cent(stability.threshold),
      counted(stability.half_samples, "half-sample"), bound,
      is_loose ? " (too loose a bound to vouch for any)" : "", names.empty() ? "" : ": ",
      fmt::join(names, ", "));
}

std::string describe_likelihood(const Inference& inference) {
  return fmt::format("AIC {}, BIC {}, log-likelihood {}, dispersion {}",
                     describe_spread(inference.aic), describe_spread(inference.bic),
                     describe_spread(inference.log_likelihood),
                     describe_spread(inference.dispersion));
}

}  // namespace

std::vector<SummaryLine> summarise_resampling(const Run& run) {
  const Result& result = run.result;
  std::vector<SummaryLine> lines;
  if (result.nested) lines.push_back({"nested", describe_nested(result, *result.nested)});
  if (result.permutations)
    lines.push_back({"p-value", describe_permutations(*result.permutations)});
  if (result.stability) lines.push_back({"stable", describe_stability(run, *result.stability)});
  if (result.inference) lines.push_back({"likelihood", describe_likelihood(*result.inference)});
  return lines;
}

std::string describe_bootstrap(const Result& result) {
  const Bootstrap& bootstrap = result.bootstrap.value();
  const Index resamples = std::ssize(bootstrap.coefficients) / std::ssize(bootstrap.se);
  return fmt::format("{} percentile intervals from {}", per_cent(bootstrap.confidence),
                     counted(resamples, "resample"));
}

std::string describe_inference(const Run& run) {
  const Inference& inference = run.result.inference.value();
  const bool is_clustered = inference.kind == StandardErrors::robust && !run.options.groups.empty();
  std::string text =
      fmt::format("{} intervals from {} standard errors{}", per_cent(inference.confidence),
                  name_of(inference.kind), is_clustered ? ", clustered by group" : "");
  if (inference.uses_t)
    text += fmt::format(", with {} of freedom", counted(inference.residual_df, "degree"));
  if (run.traits().is_softmax) {
    text += ", for each class against class " +
            printable(run.schema.class_name(run.result.model.classes[0]));
  }
  return text;
}

}  // namespace glmsweep::io
