#include "host/io/cell.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace glmsweep::io {

std::optional<double> parse_number(std::string_view cell) {
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  const char* last = cell.data() + cell.size();
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value)) return std::nullopt;
  return value;
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 10> kMarks = {"",    "?",   "NA",   "N/A",  "n/a",
                                                       "NaN", "nan", "#N/A", "NULL", "null"};
  return std::find(kMarks.begin(), kMarks.end(), cell) != kMarks.end();
}

bool is_whole(double value) { return std::abs(value) < 0x1p53 && value == std::floor(value); }

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string shown = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool continues_utf8_character = byte >> 6 == 2;
    if (shown.size() > kLongest && !continues_utf8_character) return shown + "...\"";
    shown += byte < ' ' ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  return shown + '"';
}

}  // namespace glmsweep::io
