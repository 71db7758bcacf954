// Writes a run folder. docs/run-folder.md describes the format.
#pragma once

#include "host/io/file.hpp"
#include "host/io/run.hpp"

namespace glmsweep::io {

/// Call before the sweep: throws InputError unless its run could be written to `out`.
void check_run_folder(const FilePath& out, const Options& options, Index targets);

/// Replaces any earlier run at `out`, whole or not at all.
void write_run_folder(const FilePath& out, const Run& run);

}  // namespace glmsweep::io
