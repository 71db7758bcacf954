// The text of report.html: one page, with no script and nothing to fetch.
#pragma once

#include "host/io/run/run.hpp"

namespace glmsweep::io {

std::string report_page(const Run& run);

}  // namespace glmsweep::io
