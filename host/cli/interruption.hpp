// Stopping a fit with SIGTERM or Ctrl-C, and the checkpoint that lets it go on later.
#pragma once

#include "host/io/text/file.hpp"

namespace glmsweep::cli {

/// From now on those signals only ask to stop, so that the sweep can save its work. If it has not
/// stopped in 3 seconds, or at a second signal, the process ends at once.
void catch_stop_signals();
bool is_asked_to_stop();
/// If a stop signal has come, ends the process by that signal, as its parent expects.
void end_if_asked();

/// The folder beside the run folder.
io::FilePath checkpoint_folder(const io::FilePath& out);
bool has_checkpoint(const io::FilePath& out);
/// Leaves whatever else the folder holds.
void remove_checkpoint(const io::FilePath& out);

}  // namespace glmsweep::cli
