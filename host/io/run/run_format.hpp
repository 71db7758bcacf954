// What marks the files of a run folder. docs/run-folder.md describes the format.
#pragma once

namespace glmsweep::io {

/// The "format" of model.json and run.json, by which a run folder is recognised.
inline constexpr const char* kRunFormat = "glmsweep-run";
/// Raised only when a file or key changes its meaning. Additions leave it alone.
inline constexpr int kRunFormatVersion = 1;

}  // namespace glmsweep::io
