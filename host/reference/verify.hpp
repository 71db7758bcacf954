// Checks a finished sweep against the reference solver. docs/verification.md has the tolerances.
#pragma once

#include "glmsweep/dataset.hpp"
#include "glmsweep/options.hpp"
#include "glmsweep/result.hpp"

namespace glmsweep::detail {

/// Re-solves the chosen model and a fixed sample of the others. `result` must have its points,
/// chosen, splits and model filled. The sample is drawn from its path, and from its fold_path with
/// folds, as far as those are filled too.
Verification verify(const Dataset& data, const Options& options, const Result& result);

}  // namespace glmsweep::detail
