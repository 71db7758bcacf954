// Everything that a run folder records. docs/run-folder.md describes the format.
#pragma once

#include "glmsweep/options.hpp"
#include "glmsweep/result.hpp"
#include "host/io/input.hpp"

namespace glmsweep::io {

/// The "format" of model.json and run.json, by which a run folder is recognised.
inline constexpr const char* kRunFormat = "glmsweep-run";
/// Raised only when a file or key changes its meaning. Additions leave it alone.
inline constexpr int kRunFormatVersion = 1;

/// Views of a finished sweep and of what went into it.
struct Run {
  const InputRequest& request;
  const Schema& schema;
  const Options& options;
  const Result& result;
  double read_seconds = 0;
};

}  // namespace glmsweep::io
