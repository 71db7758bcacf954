// The summary's tables of standard errors and of bootstrap intervals.
#pragma once

#include "host/io/report/summary.hpp"

namespace glmsweep::cli {

/// Each is empty if the run has none. A long table is cut, and its last line names the file.
std::vector<io::SummaryLine> list_standard_errors(const io::Run& run);
std::vector<io::SummaryLine> list_bootstrap(const io::Run& run);

}  // namespace glmsweep::cli
