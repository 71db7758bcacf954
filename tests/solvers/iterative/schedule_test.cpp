#include "host/solvers/iterative/schedule.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

namespace glmsweep::detail {
namespace {

TEST(Ladder, EveryPointOfAnyListIsSolvedOnceFromEarlierLevels) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<double> lambdas{1e3};
    const double widest = std::uniform_real_distribution(0.01, 3.0)(random);
    for (auto count = random() % 70; count > 0; --count) {
      const double gap = widest * std::pow(std::uniform_real_distribution(0.01, 1.0)(random), 3);
      lambdas.push_back(lambdas.back() * std::exp(-gap));
    }
    if (trial % 2 == 0) lambdas.push_back(0);

    const Ladder ladder = plan_ladder(lambdas, 6);
    std::set<Index> solved;
    for (const auto& level : ladder) {
      for (const Rung& rung : level) {
        double total = 0;
        for (const Node& node : rung.start) {
          EXPECT_TRUE(solved.contains(node.point));
          total += node.weight;
        }
        EXPECT_NEAR(total, solved.empty() ? 0 : 1, 1e-9);
        EXPECT_LE(ladder[0].at(rung.anchor).point, rung.point);
        EXPECT_GE(ladder[0].at(rung.next_anchor).point, rung.point);
        EXPECT_TRUE(rung.next_share >= 0 && rung.next_share <= 1);
      }
      for (const Rung& rung : level) EXPECT_TRUE(solved.insert(rung.point).second);
    }
    EXPECT_EQ(solved.size(), lambdas.size());
  }
}

TEST(Ladder, StartsReproduceACubicInLogLambda) {
  std::vector<double> lambdas(100);
  for (size_t l = 0; l < lambdas.size(); ++l) lambdas[l] = std::exp(-0.16 * static_cast<double>(l));
  const auto cubic = [&](Index point) { return std::pow(std::log(lambdas[point]) + 5, 3); };
  const Ladder ladder = plan_ladder(lambdas, 6);
  EXPECT_LE(ladder[0].size(), 14U);
  for (const auto& level : std::span(ladder).subspan(1)) {
    for (const Rung& rung : level) {
      double value = 0;
      for (const Node& node : rung.start) value += node.weight * cubic(node.point);
      EXPECT_NEAR(value, cubic(rung.point), 1e-9);
    }
  }
}

}  // namespace
}  // namespace glmsweep::detail
