// The options and the result of a sweep, by the names that the C API gives them.
#pragma once

#include <fmt/format.h>

#include <map>
#include <span>
#include <string_view>

#include "glmsweep/errors.hpp"
#include "glmsweep/result.hpp"

namespace glmsweep::detail {

/// Both throw InputError for a name that is not known, or a value of the wrong kind. The
/// sweep checks the ranges.
void set_option(Options& options, std::string_view name, std::string_view text);
void set_option(Options& options, std::string_view name, std::span<const double> values);

struct NamedResult {
  explicit NamedResult(Result result);

  Model model;
  std::map<std::string_view, std::vector<double>> arrays;
  std::map<std::string_view, double> numbers;
  std::map<std::string_view, std::string> texts;
};

/// Looks up a name that a caller gave. Throws InputError, listing the known names.
template <class Value>
const Value& find_named(const std::map<std::string_view, Value>& table, std::string_view name,
                        std::string_view noun) {
  if (const auto entry = table.find(name); entry != table.end()) return entry->second;
  std::string known;
  for (const auto& entry : table) known += fmt::format(" {}", entry.first);
  throw InputError(fmt::format("there is no {} \"{}\"; there are:{}", noun, name, known));
}

}  // namespace glmsweep::detail
