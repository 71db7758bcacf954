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

/// For each target, the least lambda that selects nothing. This and the next measure several
/// targets `batch_targets` at a time.
std::vector<double> measure_maxima(const Design& design, const GridPath& path, Index batch_targets);

LambdaScales measure_scales(const Design& design, const GridPath& path, CurvatureRange range,
                            Index batch_targets);

}  // namespace glmsweep::detail
