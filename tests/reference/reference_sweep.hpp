// Results that the reference solver fills in place of the engine.
#pragma once

#include <vector>

#include "glmsweep/result.hpp"
#include "tests/support/data.hpp"

namespace glmsweep::test {

/// A model with its family, classes and terms, but no coefficients.
Model empty_model(const Table& table, Family family, int degree);

/// Solves options.paths, which must be in order of degree, to options.tolerance_in_use(). `folds`
/// is as in Result::folds. Nothing is scored, and target t chooses point t % points.
Result reference_sweep(const Table& table, const Options& options,
                       const std::vector<Index>& folds = {});

}  // namespace glmsweep::test
