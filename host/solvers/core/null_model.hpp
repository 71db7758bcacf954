// The model with no terms.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

struct NullModel {
  /// For each output: its linear predictor, and its curvature over the mean one.
  std::vector<double> z;
  std::vector<double> shares;
  double curvature;
  /// On the training rows.
  double score;
};

NullModel null_model(const Design& design, Index split);

}  // namespace glmsweep::detail
