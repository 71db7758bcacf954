// The JSON file of --grid.
#pragma once

#include <optional>
#include <vector>

#include "glmsweep/options.hpp"
#include "host/io/text/file.hpp"

namespace glmsweep::io {

struct Grid {
  std::optional<Family> family;
  std::vector<Path> paths;
};

/// Reads {"family": ..., "paths": [...]}, where a path may have the members of Path as its keys.
/// Throws InputError for anything else, an unknown or repeated key included.
Grid read_grid(const FilePath& file);

}  // namespace glmsweep::io
