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

struct Rung {
  Index point = 0;
  /// Interpolates points of earlier levels in log lambda. Empty for an anchor.
  std::vector<Node> start;
  /// The anchors on either side, as indices into the first level, and the second one's share.
  Index anchor = 0;
  Index next_anchor = 0;
  double next_share = 0;
};

/// The first level holds the anchors.
using Ladder = std::vector<std::vector<Rung>>;

/// `lambdas` descend, and the last may be 0. A start has at most `most_nodes` nodes.
Ladder plan_ladder(std::span<const double> lambdas, int most_nodes);

}  // namespace glmsweep::detail
