// Puts a new run folder or file in place, whole or not at all, and keeps the user's own files.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/io/text/file.hpp"

namespace glmsweep::io {

/// Throws InputError unless a run of these files could be written to `out`, which must be new,
/// empty or an earlier run. Leaves nothing behind.
void check_destination(const FilePath& out, const std::vector<std::string>& files);

/// Has `write` fill a temporary folder beside `out`, and renames that to `out`. An earlier run's
/// files go; whatever else its folder held is moved to the new one. If `write` throws, the earlier
/// run stays as it was.
void replace_destination(const FilePath& out, const std::vector<std::string>& files,
                         const std::function<void(const FilePath&)>& write);

/// Throws InputError unless the file `out` can be written, and is none of `inputs` and no part of
/// a run.
void check_file_destination(const FilePath& out, const std::vector<FilePath>& inputs);

/// Has `write` fill a temporary file, and renames that to `out`. A device or a pipe is written to.
void replace_file(const FilePath& out, const std::function<void(const FilePath&)>& write);

}  // namespace glmsweep::io
