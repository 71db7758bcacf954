// The words that files and options use for the library's enumerations.
#pragma once

#include <optional>
#include <string_view>

#include "glmsweep/options.hpp"

namespace glmsweep::io {

constexpr const char* name_of(Family family) {
  return family == Family::gaussian ? "gaussian" : "binomial";
}

constexpr const char* name_of(Selection selection) {
  return selection == Selection::min ? "min" : "1se";
}

constexpr const char* name_of(Solver solver) { return solver == Solver::automatic ? "auto" : "gd"; }

/// The score of a family: mean squared error or mean log-loss.
constexpr const char* metric_of(Family family) {
  return family == Family::gaussian ? "mse" : "logloss";
}

constexpr std::optional<Family> family_named(std::string_view name) {
  for (const Family family : {Family::gaussian, Family::binomial}) {
    if (name == name_of(family)) return family;
  }
  return std::nullopt;
}

}  // namespace glmsweep::io
