// What an automatic list of lambdas needs to know of the data.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// Of the null models' mean curvatures, over the targets.
struct CurvatureRange {
  double least;
  double most;
};
CurvatureRange measure_curvatures(const Design& design);

/// LambdaScales::curvatures alone, which needs no pass.
std::vector<double> ridge_curvatures(const Design& design, const GridPath& path, double curvature);

/// Several targets are measured `batch_targets` at a time.
LambdaScales measure_scales(const Design& design, const GridPath& path, CurvatureRange range,
                            Index batch_targets);

}  // namespace glmsweep::detail
