// A family and its parameter as members of a JSON object: in a grid, model.json and run.json.
#pragma once

#include <nlohmann/json.hpp>

#include "glmsweep/options.hpp"
#include "host/io/text/file.hpp"

namespace glmsweep::io {

/// Such as {"family": "tweedie", "tweedie_power": 1.5}. Other families' parameters are left out.
nlohmann::ordered_json family_json(Family family, const FamilyParameters& parameters);

/// Throws InputError, naming `file`, for a value of the wrong kind or a parameter that is not of
/// `family`. Other members are ignored, and the sweep checks the ranges.
FamilyParameters read_family_parameters(const FilePath& file, const nlohmann::json& object,
                                        std::optional<Family> family);

}  // namespace glmsweep::io
