// The files of a run folder, and writing them.
#pragma once

#include "host/io/run/run.hpp"

namespace glmsweep::io {

/// Text or other bytes, or with a shape, an array.
struct RunFile {
  std::string name;
  std::string text = {};
  std::span<const double> values = {};
  std::vector<Index> shape = {};
  /// Of the values, unless they are the Result's.
  std::shared_ptr<const void> owner = {};
};

std::vector<RunFile> run_files(const Run& run);
std::vector<std::string> names_of(std::span<const RunFile> files);

/// Throws InputError unless a run with these options could be written to `out`.
void check_run_folder(const FilePath& out, const Options& options, Index targets);

/// Replaces an earlier run in `out`, whole or not at all.
void write_run_folder(const FilePath& out, std::span<const RunFile> files);

}  // namespace glmsweep::io
