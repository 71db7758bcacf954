// The text of run.json.
#pragma once

#include <string>
#include <vector>

#include "host/io/run/run.hpp"

namespace glmsweep::io {

/// `files` are the names of all files of the run.
std::string run_json(const Run& run, const std::vector<std::string>& files);

}  // namespace glmsweep::io
