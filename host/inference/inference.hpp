// Standard errors, Wald tests and information criteria for a chosen model at lambda 0.
// docs/standard-errors.md defines them.
#pragma once

#include <span>

#include "host/solvers/core/problem.hpp"
#include "host/spec/grid.hpp"

namespace glmsweep::detail {

/// Throws InputError if the options ask for standard errors that no model of the grid can have.
/// `target` is of all rows.
void check_standard_errors(const Options& options, const Target& target,
                           std::span<const GridPath> grid);

/// If the options ask for standard errors, this polishes Result::model, sets Result::inference and
/// adds to the warnings. `grid` is on the kept terms. Throws InputError if a chosen point is
/// penalised or has too few rows, and DeviceError if it has too many terms for the memory.
void add_standard_errors(const Problem& problem, std::span<const GridPath> grid,
                         const KeptTerms& terms, Result& result);

}  // namespace glmsweep::detail
