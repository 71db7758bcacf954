#include "host/io/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>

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
  Columns columns = from_header(std::vector<std::string>(static_cast<std::size_t>(count)));
  columns.named = false;
  return columns;
}

Columns Columns::from_header(std::vector<std::string> names) {
  Columns columns;
  columns.names = std::move(names);
  columns.named = true;
  for (Index column = 0; column < columns.size(); ++column) {
    if (columns.names[column].empty()) columns.names[column] = positional_name(column);
  }
  columns.by_name.resize(columns.names.size());
  std::iota(columns.by_name.begin(), columns.by_name.end(), 0);
  std::ranges::stable_sort(columns.by_name, [&](Index left, Index right) {
    return columns.name(left) < columns.name(right);
  });
  return columns;
}

std::span<const Index> Columns::all_named(std::string_view wanted) const {
  const auto first = std::partition_point(by_name.begin(), by_name.end(),
                                          [&](Index column) { return name(column) < wanted; });
  const auto last =
      std::find_if(first, by_name.end(), [&](Index column) { return name(column) != wanted; });
  return {first, last};
}

std::optional<Index> Columns::find(std::string_view reference, std::string_view option) const {
  std::optional<Index> found = position_of(reference, size());
  for (const Index column : all_named(reference)) {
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
