// The members of RowExtras by their names, so that the front ends can treat them all alike.
#pragma once

#include <array>
#include <map>
#include <string>

#include "glmsweep/result.hpp"

namespace glmsweep::detail {

struct ExtraName {
  /// Whether it is a part of the linear predictor. If not, it only groups the rows for a score.
  constexpr bool predicts() const { return in_model != nullptr; }

  const char* name;
  MatrixView RowExtras::*view;
  bool Model::*in_model = nullptr;
  bool is_positive = false;
};

inline constexpr std::array kExtraNames = {
    ExtraName{"offset", &RowExtras::offset, &Model::has_offset},
    ExtraName{"exposure", &RowExtras::exposure, &Model::has_exposure, true},
    ExtraName{"strata", &RowExtras::strata}};

/// A value for each extra that is in use, under its name.
template <class T>
using ByExtra = std::map<std::string, T>;

}  // namespace glmsweep::detail
