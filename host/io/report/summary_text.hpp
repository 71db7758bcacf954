// The summary as plain text, for the terminal and for run.txt.
#pragma once

#include "host/io/report/summary.hpp"

namespace glmsweep::io {

/// The lines of summarise(), and then tables of the largest coefficients, the standard errors and
/// the bootstrap intervals. A long table is cut, and its last line names the file. It is UTF-8.
std::string summary_text(const Run& run);

/// A line each, with the labels in a column of their own.
std::string format_lines(std::span<const SummaryLine> lines);
std::string format_warnings(std::span<const std::string> warnings);

}  // namespace glmsweep::io
