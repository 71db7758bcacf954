// What the text of one cell means.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace glmsweep::io {

/// The value, if the whole cell is a finite decimal number. The locale plays no part.
std::optional<double> parse_number(std::string_view cell);

/// Whether the cell is empty or a usual mark for a missing value: NA, NaN, ? and the like.
bool is_missing(std::string_view cell);

/// Whether a number can count things: whole, and small enough that a double holds it exactly.
bool is_whole(double value);

/// The text in quotes for a message: shortened, and with control characters escaped.
std::string quote(std::string_view text);

}  // namespace glmsweep::io
