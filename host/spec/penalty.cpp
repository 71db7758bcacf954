#include "host/spec/penalty.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>

#include "glmsweep/errors.hpp"
#include "host/spec/terms.hpp"

namespace glmsweep::detail {
namespace {

std::string name_term(const Options& options, Index features, Index term) {
  if (term >= features) return fmt::format("term {}", term + 1);
  if (term >= std::ssize(options.names.features)) return fmt::format("feature {}", term + 1);
  return "feature " + options.names.features[term];
}

/// A bound for each of `terms` terms. `none` is the infinity that stands for no bound.
std::vector<double> plan_bounds(const std::vector<double>& given, const char* name, double none,
                                Index features, Index terms, Index most_terms) {
  for (const double bound : given) {
    if (std::isnan(bound) || bound == -none)
      throw InputError(fmt::format("{} cannot have the bound {}", name, bound));
  }
  const Index count = std::ssize(given);
  if (count > 1 && count != features && count != most_terms) {
    throw InputError(
        fmt::format("{} has {} bounds, but there are {} features{}", name, count, features,
                    most_terms > features ? fmt::format(" and {} terms", most_terms) : ""));
  }
  std::vector<double> bounds = given;
  bounds.resize(terms, count == 1 ? given[0] : none);
  // A bound of -0 would be written as that.
  for (double& bound : bounds) bound += 0.0;
  return bounds;
}

void add_bounds(Penalty& penalty, const Options& options, Index features, Index terms,
                Index most_terms) {
  if (options.lower.empty() && options.upper.empty()) return;
  penalty.lower = plan_bounds(options.lower, "lower", -HUGE_VAL, features, terms, most_terms);
  penalty.upper = plan_bounds(options.upper, "upper", HUGE_VAL, features, terms, most_terms);
  bool is_bounded = false;
  for (Index j = 0; j < terms; ++j) {
    is_bounded = is_bounded || penalty.is_bounded(j);
    if (penalty.lower[j] <= penalty.upper[j]) continue;
    throw InputError(fmt::format("the lower bound of {}, {}, is above its upper bound, {}",
                                 name_term(options, features, j), penalty.lower[j],
                                 penalty.upper[j]));
  }
  if (!is_bounded) penalty.lower = penalty.upper = {};
}

/// Products are in one group if their features are in the same groups. A group's number is its
/// first term.
void add_groups(Penalty& penalty, const Options& options, Index features, int degree) {
  std::map<std::vector<Index>, Index> firsts;
  for (Term term : list_terms(features, degree)) {
    if (!options.feature_groups.empty()) {
      for (Index& feature : term) feature = options.feature_groups[feature];
      std::ranges::sort(term);
    }
    const Index j = std::ssize(penalty.groups);
    const Index first = firsts.try_emplace(std::move(term), j).first->second;
    penalty.groups.push_back(first);
    if (penalty.factor(j) == penalty.factor(first)) continue;
    throw InputError(
        fmt::format("{} and {} are in one group, but have the penalty factors {} and {}",
                    name_term(options, features, first), name_term(options, features, j),
                    penalty.factor(first), penalty.factor(j)));
  }
  std::vector<double> sizes(penalty.groups.size());
  for (const Index group : penalty.groups) ++sizes[group];
  for (const Index group : penalty.groups) penalty.root_sizes.push_back(std::sqrt(sizes[group]));
  penalty.groups_classes = options.group_classes;
}

}  // namespace

bool Penalty::is_bounded(Index term) const {
  return has_bounds() && (std::isfinite(lower[term]) || std::isfinite(upper[term]));
}

std::optional<std::vector<double>> Penalty::signs() const {
  std::vector<double> all;
  for (Index j = 0; j < std::ssize(lower); ++j) {
    const bool is_positive = lower[j] == 0 && std::isinf(upper[j]);
    const bool is_negative = upper[j] == 0 && std::isinf(lower[j]);
    if (is_bounded(j) && !is_positive && !is_negative) return {};
    all.push_back(is_positive ? 1 : is_negative ? -1 : 0);
  }
  return all;
}

std::vector<Index> Penalty::unpenalised_terms() const {
  std::vector<Index> terms;
  for (Index j = 0; j < std::ssize(factors); ++j) {
    if (factors[j] == 0) terms.push_back(j);
  }
  return terms;
}

std::vector<Index> Penalty::always_selected_terms() const {
  if (!has_bounds()) return unpenalised_terms();
  std::vector<Index> terms;
  for (Index j = 0; j < std::ssize(lower); ++j) {
    if (factor(j) == 0 || lower[j] > 0 || upper[j] < 0) terms.push_back(j);
  }
  return terms;
}

std::vector<Index> Penalty::with_whole_groups(std::vector<Index> terms) const {
  if (has_groups()) {
    std::unordered_set<Index> used;
    for (const Index term : terms) used.insert(groups[term]);
    terms.clear();
    for (Index j = 0; j < std::ssize(groups); ++j) {
      if (used.contains(groups[j])) terms.push_back(j);
    }
  }
  std::ranges::sort(terms);
  terms.erase(std::unique(terms.begin(), terms.end()), terms.end());
  return terms;
}

Penalty Penalty::on_terms(std::span<const Index> kept) const {
  const auto pick = [&]<class T>(const std::vector<T>& all) {
    std::vector<T> some;
    for (const Index term : all.empty() ? kept.first(0) : kept) some.push_back(all[term]);
    return some;
  };
  return {l1_ratio,     pick(factors),    pick(lower),   pick(upper),
          pick(groups), pick(root_sizes), groups_classes};
}

Penalty Penalty::at_infinity() const {
  Penalty fixed = at_zero();
  for (Index j = 0; j < std::ssize(lower); ++j) {
    if (factor(j) > 0) fixed.lower[j] = fixed.upper[j] = std::clamp(0.0, lower[j], upper[j]);
  }
  return fixed;
}

void add_bounds_and_groups(Penalty& penalty, const Options& options, Index features, int degree,
                           int highest_degree) {
  add_bounds(penalty, options, features, count_terms(features, degree),
             count_terms(features, highest_degree));
  if (options.feature_groups.empty() && !options.group_classes) return;
  if (!options.feature_groups.empty() && std::ssize(options.feature_groups) != features) {
    throw InputError(fmt::format("feature_groups has {} numbers, but there are {} features",
                                 options.feature_groups.size(), features));
  }
  if (!penalty.selects_terms()) return;
  if (penalty.has_bounds())
    throw InputError("the group lasso cannot have bounds on its coefficients");
  add_groups(penalty, options, features, degree);
}

bool bounds_exclude_zero(const Options& options) {
  return std::ranges::any_of(options.lower, [](double bound) { return bound > 0; }) ||
         std::ranges::any_of(options.upper, [](double bound) { return bound < 0; });
}

}  // namespace glmsweep::detail
