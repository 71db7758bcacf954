// Users' text, and counts, as they stand in messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "glmsweep/api.hpp"

namespace glmsweep::io {

/// Text for a message: shortened, and with control characters escaped. quote() adds quotes.
std::string printable(std::string_view text);
std::string quote(std::string_view text);

/// The first few texts, quoted, with commas between them.
std::string quote_some(const std::vector<std::string>& texts, std::size_t most = 8);

/// "1 row", "2 rows".
std::string counted(Index count, std::string_view noun);

}  // namespace glmsweep::io
