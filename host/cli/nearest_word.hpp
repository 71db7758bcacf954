// Suggests what a mistyped option or command was meant to be.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace glmsweep::cli {

/// The one of `words` that is fewest edits from `typed`, whatever its dashes and letter case.
/// Another tool's name for one of them counts as nearest. `words` must not be empty.
std::string nearest_word(std::string_view typed, std::span<const std::string> words);

}  // namespace glmsweep::cli
