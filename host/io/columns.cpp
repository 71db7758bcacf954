#include "host/io/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "glmsweep/errors.hpp"
#include "host/io/cell.hpp"

namespace glmsweep::io {
namespace {

std::optional<Index> position_of(std::string_view digits, Index columns) {
  const char* last = digits.data() + digits.size();
  Index number = 0;
  const auto [end, error] = std::from_chars(digits.data(), last, number);
  if (error != std::errc() || end != last || number < 1 || number > columns) return std::nullopt;
  return number - 1;
}

}  // namespace

std::string positional_name(Index column) { return fmt::format("V{}", column + 1); }

Columns Columns::unnamed(Index count) {
  Columns columns;
  for (Index column = 0; column < count; ++column) columns.names.push_back(positional_name(column));
  return columns;
}

std::optional<Index> Columns::find(std::string_view reference, std::string_view option) const {
  std::optional<Index> found = position_of(reference, size());
  for (Index column = 0; column < size(); ++column) {
    if (name(column) != reference) continue;
    if (found && *found != column) {
      throw InputError(fmt::format("{}: {} could be column {} or column {}; write {} or {}", option,
                                   quote(reference), *found + 1, column + 1,
                                   positional_name(*found), positional_name(column)));
    }
    found = column;
  }
  if (!found && reference.starts_with('V')) return position_of(reference.substr(1), size());
  return found;
}

Index Columns::require(std::string_view reference, std::string_view option) const {
  if (const auto column = find(reference, option)) return *column;
  std::string choices = fmt::format("give a number from 1 to {}", size());
  if (named) {
    constexpr Index kMostListed = 20;
    choices += " or a name:";
    for (Index column = 0; column < std::min(size(), kMostListed); ++column) {
      choices += ' ';
      choices += quote(name(column));
    }
    if (size() > kMostListed) choices += " ...";
  } else {
    choices += " (the file has no header)";
  }
  throw InputError(fmt::format("{}: there is no column {}; {}", option, quote(reference), choices));
}

}  // namespace glmsweep::io
