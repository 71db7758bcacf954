// The words that files and options use for the library's enumerations.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "glmsweep/options.hpp"

namespace glmsweep {

/// In the order of the enumerations.
inline constexpr std::array kFamilyNames = {"gaussian", "binomial", "multinomial",       "poisson",
                                            "gamma",    "tweedie",  "negative-binomial", "cox"};
inline constexpr std::array kTiesNames = {"efron", "breslow"};
inline constexpr std::array kSelectionNames = {"min", "1se", "simplest"};
inline constexpr std::array kSolverNames = {"auto", "gd"};
inline constexpr std::array kPrecisionNames = {"double", "single"};
inline constexpr std::array kStandardErrorNames = {"none", "classical", "robust"};

constexpr const char* name_of(Family family) {
  return kFamilyNames.at(static_cast<std::size_t>(family));
}

constexpr const char* name_of(Ties ties) { return kTiesNames.at(static_cast<std::size_t>(ties)); }

constexpr const char* name_of(Selection selection) {
  return kSelectionNames.at(static_cast<std::size_t>(selection));
}

constexpr const char* name_of(Solver solver) {
  return kSolverNames.at(static_cast<std::size_t>(solver));
}

constexpr const char* name_of(Precision precision) {
  return kPrecisionNames.at(static_cast<std::size_t>(precision));
}

constexpr const char* name_of(StandardErrors kind) {
  return kStandardErrorNames.at(static_cast<std::size_t>(kind));
}

template <class Enum, std::size_t Count>
constexpr std::optional<Enum> value_named(const std::array<const char*, Count>& names,
                                          std::string_view name) {
  for (std::size_t i = 0; i < Count; ++i) {
    if (name == names[i]) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

constexpr std::optional<Family> family_named(std::string_view name) {
  return value_named<Family>(kFamilyNames, name);
}

}  // namespace glmsweep
