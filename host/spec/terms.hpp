// Polynomial expansion.
#pragma once

#include <vector>

#include "glmsweep/result.hpp"
#include "host/base/nonzeros.hpp"

namespace glmsweep::detail {

/// The number of products of 1 to `degree` features. Throws InputError above the limit on terms.
Index count_terms(Index features, int degree);

/// Those products, lower degrees first and in lexicographic order within a degree.
std::vector<Term> list_terms(Index features, int degree);

inline constexpr const char* kTermOverflows =
    "a polynomial term overflows; rescale the features or lower the degree";

/// Some of `all` terms, on which models are solved. A model has a block [intercept, terms...] for
/// each output.
struct KeptTerms {
  Index size() const { return numbers ? std::ssize(*numbers) : all; }
  /// Among all terms.
  Index number(Index kept) const { return numbers ? (*numbers)[kept] : kept; }
  /// How many of the first `count` terms are kept.
  Index among_first(Index count) const;
  /// From a model on the kept terms to the same on all, and back.
  Nonzeros spread(Nonzeros model) const;
  Nonzeros narrow(const Nonzeros& model) const;

  Index all = 0;
  /// They ascend. Unset, all terms are kept.
  std::optional<std::vector<Index>> numbers = {};
};

}  // namespace glmsweep::detail
