#include "host/reference/model/term_options.hpp"

#include <algorithm>
#include <map>

#include "host/reference/model/linear_algebra.hpp"

namespace glmsweep::reference {
namespace {

/// The factors given for a path. Paths are numbered by degree, and then in the order given.
const Vector& given_factors(const Options& options, const Point& point) {
  Index number = 0;
  for (int degree = 1; degree <= point.degree; ++degree) {
    const bool listed = std::ranges::count(options.degrees, degree) > 0;
    for (const Path& path : options.paths) {
      if (!(path.degree ? *path.degree == degree : listed)) continue;
      if (number == point.path && !path.penalty_factors.empty()) return path.penalty_factors;
      ++number;
    }
  }
  return options.penalty_factors;
}

double term_factor(const Model& model, const Vector& given, Index term) {
  if (std::ssize(given) != model.features) return given.empty() ? 1 : given[term];
  double largest = 0;
  for (const Index feature : model.terms[term]) largest = std::max(largest, given[feature]);
  return largest;
}

double term_bound(const Vector& given, Index term, double otherwise) {
  if (given.size() == 1) return given[0];
  return term < std::ssize(given) ? given[term] : otherwise;
}

}  // namespace

std::vector<TermOptions> read_term_options(const Options& options, const Model& model,
                                           const Point& point) {
  const Vector& factors = given_factors(options, point);
  std::vector<TermOptions> all;
  std::map<std::vector<Index>, std::vector<Index>> groups;
  for (Index j = 0; j < std::ssize(model.terms) && std::ssize(model.terms[j]) <= point.degree;
       ++j) {
    TermOptions& own = all.emplace_back();
    own.factor = term_factor(model, factors, j);
    own.lower = term_bound(options.lower, j, own.lower);
    own.upper = term_bound(options.upper, j, own.upper);
    own.group = j;
    if (options.feature_groups.empty()) continue;
    std::vector<Index> of_features;
    for (const Index feature : model.terms[j])
      of_features.push_back(options.feature_groups[feature]);
    std::ranges::sort(of_features);
    groups[of_features].push_back(j);
  }
  for (const auto& [of_features, terms] : groups) {
    for (const Index j : terms) {
      all[j].group = terms[0];
      all[j].group_size = std::ssize(terms);
    }
  }
  return all;
}

}  // namespace glmsweep::reference
