#include "host/spec/terms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "glmsweep/errors.hpp"

namespace glmsweep::detail {

Index count_terms(Index features, int degree) {
  constexpr double kMaxExpandedTerms = 1e7;
  if (degree == 1) return features;
  double with_constant = 1;  // features + degree choose degree
  for (int d = 1; d <= degree; ++d) {
    with_constant = with_constant * static_cast<double>(features + d) / d;
  }
  if (with_constant > kMaxExpandedTerms) {
    throw InputError(
        fmt::format("degree {} of {} features gives {:.8g} terms, or {:.3g} GiB for each model; "
                    "the limit is {:.0f} terms, so lower the degree or use fewer features",
                    degree, features, with_constant - 1, with_constant * sizeof(double) / (1 << 30),
                    kMaxExpandedTerms));
  }
  return std::llround(with_constant) - 1;
}

std::vector<Term> list_terms(Index features, int degree) {
  const Index count = count_terms(features, degree);
  std::vector<Term> terms;
  terms.reserve(count);
  for (Index j = 0; j < features; ++j) terms.push_back({j});
  for (Index parent = 0; std::ssize(terms) < count; ++parent) {
    for (Index j = terms[parent].back(); j < features; ++j) {
      terms.push_back(terms[parent]);
      terms.back().push_back(j);
    }
  }
  return terms;
}

Index KeptTerms::among_first(Index count) const {
  return numbers ? std::ranges::lower_bound(*numbers, count) - numbers->begin() : count;
}

Nonzeros KeptTerms::spread(Nonzeros model) const {
  if (size() == all) return model;
  for (Index& place : model.places) {
    const Index entry = place % (1 + size());
    place = place / (1 + size()) * (1 + all) + (entry == 0 ? 0 : 1 + number(entry - 1));
  }
  return model;
}

Nonzeros KeptTerms::narrow(const Nonzeros& model) const {
  Nonzeros own;
  for (Index k = 0; k < model.size(); ++k) {
    const Index entry = model.places[k] % (1 + all);
    const Index kept = among_first(entry);
    if (entry == 0 || (kept > 0 && number(kept - 1) == entry - 1))
      own.add(model.places[k] / (1 + all) * (1 + size()) + kept, model.values[k]);
  }
  return own;
}

}  // namespace glmsweep::detail
