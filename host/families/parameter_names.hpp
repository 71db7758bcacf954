// Which family each member of FamilyParameters belongs to, by the name that files give it.
#pragma once

#include "host/base/names.hpp"

namespace glmsweep::detail {

struct ParameterName {
  std::string_view name;
  Family family;
};

/// A family has at most one.
inline constexpr std::array kParameterNames = {ParameterName{"tweedie_power", Family::tweedie},
                                               ParameterName{"theta", Family::negative_binomial},
                                               ParameterName{"ties", Family::cox}};

/// Unset if no parameter has this name.
constexpr std::optional<Family> family_of_parameter(std::string_view name) {
  for (const ParameterName& parameter : kParameterNames) {
    if (parameter.name == name) return parameter.family;
  }
  return std::nullopt;
}

}  // namespace glmsweep::detail
