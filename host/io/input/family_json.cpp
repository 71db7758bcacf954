#include "host/io/input/family_json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/families/parameter_names.hpp"

namespace glmsweep::io {

nlohmann::ordered_json family_json(Family family, const FamilyParameters& parameters) {
  nlohmann::ordered_json object = {{"family", name_of(family)},
                                   {"tweedie_power", parameters.tweedie_power},
                                   {"ties", name_of(parameters.ties)}};
  if (parameters.theta) object["theta"] = *parameters.theta;
  for (const auto& [name, owner] : detail::kParameterNames) {
    if (owner != family) object.erase(std::string(name));
  }
  return object;
}

FamilyParameters read_family_parameters(const FilePath& file, const nlohmann::json& object,
                                        std::optional<Family> family) {
  for (const auto& [name, owner] : detail::kParameterNames) {
    if (owner != family && object.contains(std::string(name)))
      refuse(file, fmt::format(R"({} needs "family": "{}" beside it)", name, name_of(owner)));
  }
  const auto number = [&](const char* name) -> std::optional<double> {
    if (!object.contains(name)) return std::nullopt;
    if (!object[name].is_number()) refuse(file, fmt::format("{} must be a number", name));
    return object[name].get<double>();
  };
  FamilyParameters parameters{.theta = number("theta")};
  parameters.tweedie_power = number("tweedie_power").value_or(parameters.tweedie_power);
  if (!object.contains("ties")) return parameters;
  const nlohmann::json& word = object["ties"];
  const auto ties = value_named<Ties>(kTiesNames, word.is_string() ? word.get<std::string>() : "");
  if (!ties) refuse(file, fmt::format("ties must be {}", fmt::join(kTiesNames, " or ")));
  parameters.ties = *ties;
  return parameters;
}

}  // namespace glmsweep::io
