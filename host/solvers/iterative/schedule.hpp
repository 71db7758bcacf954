// The warm-start schedule of a path. A few coarse points are solved first. Each later level halves
// the gaps, and starts each point from a Lagrange interpolation of its neighbours in log lambda.
#pragma once

#include <span>
#include <vector>

#include "glmsweep/api.hpp"

namespace glmsweep::detail {

struct Node {
  Index point;
  double weight;
};

struct ScheduledPoint {
  Index point = 0;
  /// Weights on points of earlier levels. It is empty for a coarse point.
  std::vector<Node> start;
  /// The coarse points on either side, as indices into the first level, and the lower one's weight.
  Index coarse_above = 0;
  Index coarse_below = 0;
  double below_share = 0;
};

/// The first level holds the coarse points.
using Schedule = std::vector<std::vector<ScheduledPoint>>;

/// log lambda, in which starts are interpolated.
std::vector<double> positions_of(std::span<const double> lambdas);

/// A start beyond some solved points, from as many of the last ones as is stable. There must be
/// one.
std::vector<Node> extrapolate(std::span<const double> position, std::span<const Index> solved,
                              Index point);

/// `lambdas` descend, and the last may be 0. A start has at most `max_nodes` nodes.
Schedule plan_schedule(std::span<const double> lambdas, int max_nodes);

}  // namespace glmsweep::detail
