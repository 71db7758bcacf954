// The order in which a path's points are solved: a few anchors, then level after level of points
// that halve the gaps, each started from its solved neighbours.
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
  /// Interpolates points of earlier levels in log lambda. Empty for an anchor.
  std::vector<Node> start;
  /// The anchors on either side, as indices into the first level, and the second one's share.
  Index coarse_above = 0;
  Index coarse_below = 0;
  double below_share = 0;
};

/// The first level holds the anchors.
using Schedule = std::vector<std::vector<ScheduledPoint>>;

/// `lambdas` descend, and the last may be 0. A start has at most `max_nodes` nodes.
Schedule plan_schedule(std::span<const double> lambdas, int max_nodes);

}  // namespace glmsweep::detail
