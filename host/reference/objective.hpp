// The objective of problem.hpp and its gradient, by plain loops over the rows.
#pragma once

#include <span>

#include "host/reference/problem.hpp"

namespace glmsweep::reference {

struct Evaluation {
  double objective = 0;
  Vector gradient;
  /// The gradient's largest entry in size; infinite if an entry is NaN.
  double kkt = 0;
  /// The root mean square of prediction - target.
  double residual = 0;
};

double dot(std::span<const double> a, std::span<const double> b);

/// The mean of the target at linear predictor z.
double prediction(Family family, double z);

Evaluation evaluate(const Problem& problem, double lambda, const Vector& u);

/// The root mean square difference of two models' predictions.
double prediction_distance(const Problem& problem, const Vector& u, const Vector& v);

}  // namespace glmsweep::reference
