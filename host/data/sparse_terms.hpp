// The terms of a sparse x, as a sparse matrix of their own.
#pragma once

#include "glmsweep/result.hpp"
#include "host/base/sparse_rows.hpp"

namespace glmsweep::detail {

/// The most entries that the terms up to this degree can have.
double count_term_entries(const MatrixView& x, int degree);

/// A column for each of terms[kept[0]], terms[kept[1]], ... A term with no features is 0, as in
/// GatherRows.
SparseRows form_terms(const MatrixView& x, std::span<const Term> terms,
                      std::span<const Index> kept);

}  // namespace glmsweep::detail
