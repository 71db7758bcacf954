// OLS and ridge by direct solves. The rows are read again only for models whose digits are at risk.
#pragma once

#include "host/solvers/scaling.hpp"

namespace glmsweep::detail {

void solve_ridge(const Problem& problem, const Moments& moments, std::span<const Scaling> scalings,
                 std::span<const GridPath> grid, Fits& fits);

}  // namespace glmsweep::detail
