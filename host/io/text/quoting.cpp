#include "host/io/text/quoting.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace glmsweep::io {

std::string printable(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string shown;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool continues_utf8_character = byte >> 6 == 2;
    if (shown.size() >= kLongest && !continues_utf8_character) return shown + "...";
    shown += byte < ' ' || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  return shown;
}

std::string quote(std::string_view text) { return '"' + printable(text) + '"'; }

std::string quote_some(const std::vector<std::string>& texts, std::size_t most) {
  std::string list;
  for (std::size_t k = 0; k < std::min(texts.size(), most); ++k) {
    list += (k > 0 ? ", " : "") + quote(texts[k]);
  }
  return texts.size() > most ? fmt::format("{} and {} more", list, texts.size() - most) : list;
}

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace glmsweep::io
