// The library as a guest in another program.
#include <omp.h>

#include <future>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

class HostProgram : public SweepTest {
 protected:
  static Result fit(Family family) {
    return run(make_table({.family = family, .rows = 151}), {.family = family,
                                                             .l1_ratios = {0, 1},
                                                             .n_lambdas = 3,
                                                             .validation = KFold{2},
                                                             .threads = 2});
  }
};
GLMSWEEP_TEST_ON_DEVICES(HostProgram);

TEST_P(HostProgram, SweepsOnSeparateThreadsGiveTheSameBits) {
  if (device() == "cuda" && is_instrumented()) GTEST_SKIP() << "the emulator takes one host thread";
  std::vector<std::future<Result>> running;
  for (const Family family : kAllFamilies)
    running.push_back(std::async(std::launch::async, fit, family));
  for (auto& sweep : running) {
    const Result result = sweep.get();
    EXPECT_EQ(result.fold_path, fit(result.model.family).fold_path);
  }
}

TEST_P(HostProgram, KeepsItsOwnNumberOfThreads) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(5);
  fit(Family::gaussian);
  EXPECT_EQ(omp_get_max_threads(), 5);
  omp_set_num_threads(before);
}

}  // namespace
}  // namespace glmsweep::test
