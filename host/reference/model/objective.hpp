// The objective of problem.hpp and its gradient.
#pragma once

#include "host/reference/model/problem.hpp"

namespace glmsweep::reference {

struct Evaluation {
  double objective = 0;
  /// Of the loss and the ridge penalty.
  Vector gradient;
  /// The least subgradient of the whole objective.
  Vector subgradient;
  /// Its largest entry in size; infinite if an entry is NaN.
  double kkt = 0;
  /// The root mean squares of a row's derivatives: the length of the first, and the second if there
  /// is one output.
  double residual = 0;
  double curvature = 0;
};

/// The smallest in size of slope + l1 * (a subgradient of |.| at x).
double least_subgradient(double slope, double l1, double x);

Evaluation evaluate(const Problem& problem, const Penalty& penalty, const Vector& u);

/// The root mean square distance between two models' predictions.
double prediction_distance(const Problem& problem, const Vector& u, const Vector& v);

}  // namespace glmsweep::reference
