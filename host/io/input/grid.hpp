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
  FamilyParameters family_parameters = {};
};

/// Reads {"family": ..., "paths": [...]}, where a path may have the members of Path as its keys,
/// and the family's parameter may stand beside it. Throws InputError for anything else, an unknown
/// or repeated key included.
Grid read_grid(const FilePath& file);

}  // namespace glmsweep::io
