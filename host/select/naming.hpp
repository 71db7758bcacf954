// How warnings name features, targets and classes.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

namespace glmsweep::detail {

/// The first few of `values`, and how many more there are.
template <class T>
std::string list_some(const std::vector<T>& values) {
  constexpr size_t kMaxNamed = 8;
  const size_t named = std::min(values.size(), kMaxNamed);
  return fmt::format(
      "{}{}", fmt::join(std::span(values).first(named), ", "),
      named < values.size() ? fmt::format(" and {} more", values.size() - named) : "");
}

/// Entry `place` of `names`, if there is one.
inline std::string name_or(const std::vector<std::string>& names, double place,
                           const std::string& otherwise) {
  const bool is_named =
      place >= 0 && place < static_cast<double>(names.size()) && place == std::floor(place);
  return is_named ? names[static_cast<size_t>(place)] : otherwise;
}

}  // namespace glmsweep::detail
