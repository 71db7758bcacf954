// The fit of a path's unpenalised terms alone, which its models tend to as lambda grows.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// The top of an automatic list is as exact as this, whatever the sweep's tolerance.
inline constexpr double kNullTolerance = 1e-11;

/// Has one point, whose models have all of the path's terms, and say whether the unpenalised ones
/// separate the classes. Such a model is all 0.
Fits fit_unpenalised(const Design& design, const GridPath& path);

/// The smallest lambda at which the L1 penalty keeps every penalised term out of the fit to all
/// rows, or 0 if none would enter at any lambda.
double lambda_max(const Design& design, const GridPath& path);

/// Copies the coefficients of every split from one point to another.
void copy_point(const Fits& from, Index from_point, Fits& to, Index to_point);

}  // namespace glmsweep::detail
