// What the user may say about a text file. Whatever is unset is inferred.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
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
  /// The mark that is taken as decimal where the cells allow either. `decimal` overrides it.
  std::optional<char> likely_decimal = {};
};

/// The words for the values of a character in options and in model.json.
struct MarkName {
  std::string_view name;
  char mark;
};
inline constexpr std::array<MarkName, 5> kSeparatorNames = {
    {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}, {"bar", '|'}}};
inline constexpr std::array<MarkName, 2> kDecimalNames = {{{"point", '.'}, {"comma", ','}}};

}  // namespace glmsweep::io
