// Polynomial expansion.
#pragma once

#include <vector>

#include "glmsweep/result.hpp"

namespace glmsweep::detail {

/// The number of products of 1 to `degree` features. Throws InputError above the limit on terms.
Index count_terms(Index features, int degree);

/// Those products, lower degrees first and in lexicographic order within a degree.
std::vector<Term> list_terms(Index features, int degree);

}  // namespace glmsweep::detail
