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

TEST_P(ProgressCallback, TheFirstHalfOfALassoPathIsAQuarterOfItsWork) {
  std::vector<double> shares;
  Index inside = 0;
  Options options{
      .l1_ratios = {1}, .n_lambdas = 6, .lambda_min_ratio = 0.5, .validation = KFold{2}};
  options.progress = [&](const Progress& progress) {
    const double of_models = static_cast<double>(progress.models_done) / 18;
    EXPECT_NEAR(shares.emplace_back(progress.share_of_work), of_models * of_models, 1e-12);
    inside += of_models > 0 && of_models < 1;
  };
  run(make_table({.family = Family::binomial, .rows = 21, .features = 300}), options);
  EXPECT_GT(inside, 0);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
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
