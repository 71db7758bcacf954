// What the progress callback is told, and how it can stop a sweep.
#include <algorithm>
#include <thread>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using ProgressCallback = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(ProgressCallback);

struct Cancelled {};

TEST_P(ProgressCallback, CountsUpToAllModelsOnTheCallersThread) {
  for (const Family family : kFamilies) {
    for (const Solver solver : {Solver::automatic, Solver::gradient_descent}) {
      const std::thread::id caller = std::this_thread::get_id();
      std::vector<Index> done;
      Options options{
          .degrees = {1, 2}, .lambdas = {1, 0.5, 0.1}, .validation = KFold{3}, .solver = solver};
      options.progress = [&](const Progress& progress) {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        EXPECT_EQ(progress.models, 24);
        done.push_back(progress.models_done);
      };
      run(make_table({.family = family, .features = 2}), options);
      ASSERT_GE(done.size(), 2U);
      EXPECT_TRUE(std::ranges::is_sorted(done));
      EXPECT_EQ(done.back(), 24);
    }
  }
}

TEST_P(ProgressCallback, AnExceptionReachesTheCallerAndLeavesTheDatasetUsable) {
  for (const Family family : kFamilies) {
    const Table table = make_table({.family = family});
    const Dataset data = table.dataset();
    const Options options = tight_options(family, table.rows());
    Options cancelling = options;
    int throws = 0;
    cancelling.progress = [&](const Progress& progress) {
      if (progress.models_done > 0) {
        ++throws;
        throw Cancelled{};
      }
    };
    EXPECT_THROW(run(data, cancelling), Cancelled);
    EXPECT_EQ(throws, 1);
    EXPECT_TRUE(same_sweep(run(data, options), run(table, options), 0));
  }
}

}  // namespace
}  // namespace glmsweep::test
