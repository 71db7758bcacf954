// The model with no terms.
#pragma once

#include "host/solvers/core/scaling.hpp"

namespace glmsweep::detail {

struct NullModel {
  /// For each output: its intercept, and its curvature over the mean one.
  std::vector<double> z;
  std::vector<double> shares;
  double curvature;
  /// On the training rows.
  double score;
  /// Whether it is the optimum whatever the terms are, as for a constant target or a lone class.
  bool is_final = false;

  /// What the certificate is divided by: the curvature's excess over a limit. Counts or costs in
  /// the billions could not otherwise meet a tolerance of 1e-6.
  double steepness() const {
    constexpr double kMaxCurvature = 1e4;
    return greater(curvature / kMaxCurvature, 1.0);
  }
};

/// One for each split. `class_shares` is [splits, classes], for softmax.
std::vector<NullModel> fit_null_models(const Problem& problem, std::span<const Scaling> scalings,
                                       std::span<const double> class_shares);

}  // namespace glmsweep::detail
