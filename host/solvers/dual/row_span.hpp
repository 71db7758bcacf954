// Ridge on more terms than rows, for any family. The optimum lies in the span of the training rows
// (the representer theorem), so it is solved on their principal components, of which there are no
// more than rows.
//
// With Z and K = Z' Z from scaled_rows.hpp, let U diag(d) U' be the training rows' part of K. The
// coefficients Z U c give the predictions K U c, and the penalty lambda sum d_k c_k^2 / 2.
// Unpenalised terms are not in Z, and stand beside the components as they are.
#pragma once

#include <functional>

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

using SolvePath = std::function<void(const Design&, const GridPath&, Fits&)>;

/// `solve` is given the problems on the components. The models are then certified on the terms.
/// Every lambda is above 0.
void solve_in_row_span(const Design& design, const GridPath& path, const SolvePath& solve,
                       Fits& fits);

}  // namespace glmsweep::detail
