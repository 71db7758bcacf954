// What a run folder records of resampling and standard errors, beside their arrays.
#pragma once

#include <string>

#include "host/io/run/json_text.hpp"
#include "host/io/run/run.hpp"

namespace glmsweep::io {

/// One row for each term, with the most stable first.
std::string stability_csv(const Run& run);

/// One row for each coefficient, output after output.
std::string bootstrap_csv(const Run& run);
std::string inference_csv(const Run& run);

/// Their keys of run.json. Each is null unless the options asked for it.
OrderedJson resampling_json(const Result& result);

}  // namespace glmsweep::io
