// Input from pipes. The readers pass over a file several times, seek in it and map it, so a pipe
// is first copied to a temporary file that has no name and ends with the process.
#pragma once

#include <string>

#include "host/io/text/file.hpp"

namespace glmsweep::io {

inline constexpr const char* kStandardInput = "/dev/stdin";

/// A regular file with the bytes of `file`: itself, or the copy of a pipe or of standard input. A
/// pipe is read to its end on the first call, and later calls give the same copy. Throws InputError
/// for anything else, and std::system_error if the copy cannot be written.
FilePath as_regular_file(const FilePath& file);

/// From now on as_regular_file() refuses pipes, and gives this reason.
void forbid_pipes(std::string reason);

/// What a summary or a warning calls an input: its name without the folder, or the kind of pipe.
std::string short_name(const FilePath& file);

}  // namespace glmsweep::io
