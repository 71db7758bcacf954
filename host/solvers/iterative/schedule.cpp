#include "host/solvers/iterative/schedule.hpp"

#include <algorithm>
#include <cmath>

namespace glmsweep::detail {
namespace {

/// The widest gap in log lambda between coarse points, unless they are neighbours on the path.
constexpr double kCoarseGap = 1.75;
/// Interpolation may magnify the errors of its nodes by this much.
constexpr double kMaxMagnification = 4;

std::vector<Index> choose_coarse_points(std::span<const double> position) {
  std::vector<Index> coarse_points{0};
  const Index last = std::ssize(position) - 1;
  for (Index l = 1; l <= last; ++l) {
    if (l == last || position[coarse_points.back()] - position[l + 1] > kCoarseGap)
      coarse_points.push_back(l);
  }
  return coarse_points;
}

std::vector<Node> lagrange(std::span<const double> position, std::span<const Index> nodes,
                           Index point) {
  std::vector<Node> start;
  for (const Index node : nodes) {
    double weight = 1;
    for (const Index other : nodes) {
      if (other == node) continue;
      weight *= (position[point] - position[other]) / (position[node] - position[other]);
    }
    start.push_back({node, weight});
  }
  return start;
}

/// False for the NaN that lambda = 0 gives.
bool is_stable(std::span<const Node> start, double max_magnification = kMaxMagnification) {
  double magnification = 0;
  for (const Node& node : start) magnification += std::abs(node.weight);
  return magnification <= max_magnification;
}

/// The highest stable order on the solved points around the gap after solved[gap].
std::vector<Node> interpolate(std::span<const double> position, std::span<const Index> solved,
                              Index gap, Index point, int max_nodes) {
  for (Index count = std::min<Index>(max_nodes, std::ssize(solved)); count >= 2; --count) {
    const Index first = std::clamp<Index>(gap + 1 - count / 2, 0, std::ssize(solved) - count);
    std::vector<Node> start = lagrange(position, solved.subspan(first, count), point);
    if (is_stable(start)) return start;
  }
  return {{solved[gap], 1}};
}

}  // namespace

std::vector<double> positions_of(std::span<const double> lambdas) {
  std::vector<double> position;
  for (const double lambda : lambdas) position.push_back(std::log(lambda));
  return position;
}

std::vector<Node> extrapolate(std::span<const double> position, std::span<const Index> solved,
                              Index point) {
  // A cubic through evenly spaced points magnifies their errors 15 times at the next one.
  constexpr double kMaxBeyond = 20;
  for (size_t count = solved.size(); count >= 2; --count) {
    std::vector<Node> start = lagrange(position, solved.last(count), point);
    if (is_stable(start, kMaxBeyond)) return start;
  }
  return {{solved.back(), 1}};
}

Schedule plan_schedule(std::span<const double> lambdas, int max_nodes) {
  const std::vector<double> position = positions_of(lambdas);
  const std::vector<Index> coarse_points = choose_coarse_points(position);

  Schedule schedule(1);
  for (Index a = 0; a < std::ssize(coarse_points); ++a)
    schedule[0].push_back({coarse_points[a], {}, a, a, 0});

  for (std::vector<Index> solved = coarse_points; solved.size() < lambdas.size();) {
    std::vector<ScheduledPoint>& level = schedule.emplace_back();
    for (Index gap = 0; gap + 1 < std::ssize(solved); ++gap) {
      const Index point = (solved[gap] + solved[gap + 1]) / 2;
      if (point == solved[gap]) continue;
      const Index next = std::ranges::upper_bound(coarse_points, point) - coarse_points.begin();
      const double above = position[coarse_points[next - 1]];
      const double width = above - position[coarse_points[next]];
      level.push_back({point, interpolate(position, solved, gap, point, max_nodes), next - 1, next,
                       width > 0 ? (above - position[point]) / width : 0});
    }
    for (const ScheduledPoint& entry : level) solved.push_back(entry.point);
    std::ranges::sort(solved);
  }
  return schedule;
}

}  // namespace glmsweep::detail
