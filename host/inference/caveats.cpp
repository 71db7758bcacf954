#include "host/inference/caveats.hpp"

#include <fmt/format.h>

#include "host/select/naming.hpp"

namespace glmsweep::detail::inference {
namespace {

/// name(number) for the first few numbers, and how many more there are.
template <class Name>
std::string name_some(const std::set<Index>& numbers, Name name) {
  std::vector<std::string> names;
  for (const Index number : numbers) names.push_back(name(number));
  return list_some(names);
}

std::string name_or_number(const std::vector<std::string>& names, Index number, const char* noun) {
  return name_or(names, static_cast<double>(number), fmt::format("{} {}", noun, number + 1));
}

std::string name_term(const Names& names, const Model& model, Index term) {
  if (term < 0) return "the intercept";
  std::string product;
  for (const Index feature : model.terms[term]) {
    if (!product.empty()) product += '*';
    product += name_or_number(names.features, feature, "feature");
  }
  return product;
}

Index term_at(Index place, const KeptTerms& terms) {
  return place == 0 ? -1 : terms.number(place - 1);
}

const char* likely_cause(const FamilyTraits& traits) {
  if (traits.has_classes()) return "the terms separate the classes";
  if (traits.is_survival) return "the terms order some events perfectly";
  if (traits.may_separate()) return "the terms single out rows whose y is 0";
  return "the terms are nearly collinear";
}

}  // namespace

void Caveats::add_terms(const TargetFitter& fitter, const KeptTerms& terms) {
  for (const Index place : fitter.collinear()) collinear_.insert(term_at(place, terms));
  condition_ = std::max(condition_, fitter.condition());
}

void Caveats::add_target(Index target, const TargetFit& fit, const KeptTerms& terms) {
  for (const Index place : fit.understated) understated_.insert(term_at(place, terms));
  if (!fit.has_optimum) without_optimum_.insert(target);
  if (fit.is_exact) exact_.insert(target);
}

void Caveats::report(const Problem& problem, const Clusters& clusters, Result& result) const {
  constexpr double kMaxCondition = 1e10;
  constexpr Index kFewClusters = 30;
  const Options& options = problem.options;
  std::vector<std::string>& warnings = result.warnings;
  const auto for_targets = [&](const std::set<Index>& targets) -> std::string {
    if (problem.target().targets() == 1) return "";
    const auto name = [&](Index t) { return name_or_number(options.names.targets, t, "target"); };
    return fmt::format("for {}, ", name_some(targets, name));
  };
  const auto name_terms = [&](const std::set<Index>& terms) {
    return name_some(terms, [&](Index j) { return name_term(options.names, result.model, j); });
  };

  if (!without_optimum_.empty()) {
    warnings.push_back(fmt::format(
        "{}there are no standard errors, because the likelihood has no maximum that can be found, "
        "as when {}; remove the terms whose coefficients are extreme, and look for outliers",
        for_targets(without_optimum_), likely_cause(problem.traits())));
  }
  if (!exact_.empty()) {
    warnings.push_back(
        fmt::format("{}the model fits y exactly, so its standard errors show only rounding and "
                    "there are no tests; check that no feature is made from the target",
                    for_targets(exact_)));
  }
  if (!collinear_.empty()) {
    warnings.push_back(fmt::format(
        "collinear terms{} have no standard errors: {}; remove those that are redundant",
        problem.traits().is_survival ? ", or terms that follow the strata," : "",
        name_terms(collinear_)));
  }
  if (!understated_.empty()) {
    warnings.push_back(fmt::format(
        "the robust standard errors of {} are far below classical ones; if a single {} determines "
        "such a coefficient, its error is too small and its test is not valid",
        name_terms(understated_), clusters.count > 0 ? "group" : "row"));
  }
  if (condition_ > kMaxCondition) {
    warnings.push_back(
        fmt::format("the terms have a condition number of {:.0e}, so the standard errors may have "
                    "fewer than six correct digits; centre the features or lower the degree",
                    condition_));
  }
  if (clusters.count == 0) return;
  if (options.standard_errors == StandardErrors::classical) {
    warnings.emplace_back(
        "classical standard errors ignore the groups, and take the rows to be independent; ask for "
        "robust ones to treat each group as a cluster");
  } else if (clusters.count < kFewClusters) {
    warnings.push_back(fmt::format(
        "there are only {} groups, and with fewer than about {} cluster-robust standard "
        "errors tend to be too small",
        clusters.count, kFewClusters));
  }
}

}  // namespace glmsweep::detail::inference
