// How the commands print what they found.
#pragma once

#include <cstdio>

#include "host/io/report/summary.hpp"

namespace glmsweep::cli {

void print_summary(std::FILE* stream, std::span<const io::SummaryLine> lines);

void print_warnings(std::span<const std::string> warnings);

/// `glmsweep devices`: the CPU, its BLAS and the GPUs.
void print_devices();

}  // namespace glmsweep::cli
