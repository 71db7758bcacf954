// The few lines that tell a user what a fit found.
#pragma once

#include <string>
#include <string_view>

#include "host/io/run.hpp"

namespace glmsweep::cli {

/// `format` says how the data file was understood.
std::string summary(const io::Run& run, std::string_view format, const io::FilePath& out);

}  // namespace glmsweep::cli
