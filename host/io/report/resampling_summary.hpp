// The summary's words for resampling and standard errors.
#pragma once

#include "host/io/report/summary.hpp"

namespace glmsweep::io {

/// A line each for the nested score, the p-value, the stable terms and the likelihood, if the run
/// has them.
std::vector<SummaryLine> summarise_resampling(const Run& run);

/// Such as "95% percentile intervals from 200 resamples".
std::string describe_bootstrap(const Result& result);

/// Such as "95% intervals from classical standard errors, with 57 degrees of freedom".
std::string describe_inference(const Run& run);

}  // namespace glmsweep::io
