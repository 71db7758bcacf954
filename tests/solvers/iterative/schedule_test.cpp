#include "host/solvers/iterative/schedule.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

namespace glmsweep::detail {
namespace {

TEST(Schedule, EveryPointOfAnyListIsSolvedOnceFromEarlierLevels) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<double> lambdas{1e3};
    const double widest = std::uniform_real_distribution(0.01, 3.0)(random);
    for (auto count = random() % 70; count > 0; --count) {
      const double gap = widest * std::pow(std::uniform_real_distribution(0.01, 1.0)(random), 3);
      lambdas.push_back(lambdas.back() * std::exp(-gap));
    }
    if (trial % 2 == 0) lambdas.push_back(0);

    const Schedule schedule = plan_schedule(lambdas, 6);
    std::set<Index> solved;
    for (const auto& level : schedule) {
      for (const ScheduledPoint& entry : level) {
        double total = 0;
        for (const Node& node : entry.start) {
          EXPECT_TRUE(solved.contains(node.point));
          total += node.weight;
        }
        EXPECT_NEAR(total, solved.empty() ? 0 : 1, 1e-9);
        EXPECT_LE(schedule[0].at(entry.coarse_above).point, entry.point);
        EXPECT_GE(schedule[0].at(entry.coarse_below).point, entry.point);
        EXPECT_TRUE(entry.below_share >= 0 && entry.below_share <= 1);
      }
      for (const ScheduledPoint& entry : level) EXPECT_TRUE(solved.insert(entry.point).second);
    }
    EXPECT_EQ(solved.size(), lambdas.size());
  }
}

TEST(Schedule, StartsReproduceACubicInLogLambda) {
  std::vector<double> lambdas(100);
  for (size_t l = 0; l < lambdas.size(); ++l) lambdas[l] = std::exp(-0.16 * static_cast<double>(l));
  const auto cubic = [&](Index point) { return std::pow(std::log(lambdas[point]) + 5, 3); };
  const Schedule schedule = plan_schedule(lambdas, 6);
  EXPECT_LE(schedule[0].size(), 14U);
  for (const auto& level : std::span(schedule).subspan(1)) {
    for (const ScheduledPoint& entry : level) {
      double value = 0;
      for (const Node& node : entry.start) value += node.weight * cubic(node.point);
      EXPECT_NEAR(value, cubic(entry.point), 1e-9);
    }
  }
}

}  // namespace
}  // namespace glmsweep::detail
