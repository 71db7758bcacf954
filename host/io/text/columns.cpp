#include "host/io/text/columns.hpp"

#include <fmt/format.h>

#include <charconv>

#include "glmsweep/errors.hpp"
#include "host/io/text/cell.hpp"
#include "host/io/text/unicode.hpp"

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

Columns Columns::with_label(Index features) {
  return {.count = features + 1, .by_name = {{L"label", features}}, .has_label = true};
}

Columns Columns::from_header(const std::vector<std::string>& names) {
  Columns columns{std::ssize(names), names, true};
  for (Index column = 0; column < columns.size(); ++column) {
    if (names[column].empty()) columns.names[column] = positional_name(column);
    columns.by_name.emplace(fold_case(columns.names[column]), column);
  }
  return columns;
}

std::string Columns::name(Index column) const {
  if (named) return names[column];
  return has_label && column == count - 1 ? "label" : positional_name(column);
}

std::string Columns::describe(Index column) const {
  return fmt::format("column {}{}", column + 1, named ? " (" + quote(name(column)) + ")" : "");
}

std::vector<Index> Columns::all_named(std::string_view wanted) const {
  std::vector<Index> exact;
  std::vector<Index> alike;
  const auto [first, last] = by_name.equal_range(fold_case(wanted));
  for (auto entry = first; entry != last; ++entry) {
    (name(entry->second) == wanted ? exact : alike).push_back(entry->second);
  }
  return exact.empty() ? alike : exact;
}

std::optional<Index> Columns::find(std::string_view reference, std::string_view option) const {
  while (reference.starts_with(' ')) reference.remove_prefix(1);
  while (reference.ends_with(' ')) reference.remove_suffix(1);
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
    choices += " or a name: " + quote_some(names, 20);
  } else {
    choices += " (no header was found; in a text table, --header yes takes the first row as one)";
  }
  if (parse_number(reference).value_or(0) > static_cast<double>(size()))
    choices += "; if a text table has more columns, give its --separator";
  throw InputError(fmt::format("{}: there is no column {}; {}", option, quote(reference), choices));
}

}  // namespace glmsweep::io
