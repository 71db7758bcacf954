// What the user may say about a text file. Whatever is unset is inferred.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "glmsweep/api.hpp"

namespace glmsweep::io {

struct TextOptions {
  std::optional<bool> header = {};
  /// ' ' stands for any run of spaces and tabs.
  std::optional<char> separator = {};
  /// '.' or ','. If it is set, the other may separate thousands.
  std::optional<char> decimal = {};
  /// The lines above the table.
  std::optional<Index> skip = {};
  /// Empty for UTF-8.
  std::string encoding = {};
  /// Marks of a missing value, beside the usual ones.
  std::vector<std::string> missing = {};
  /// The threads that parse numbers; 0 for OpenMP's default.
  int threads = 0;
};

}  // namespace glmsweep::io
