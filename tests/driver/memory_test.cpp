// Sweeps within a memory budget.
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <fstream>

#include "tests/support/cases.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using ::testing::HasSubstr;

class Budget : public SweepTest {
 protected:
  static Result sweep_within(const Dataset& data, Options options, Index bytes) {
    options.device = device();
    options.threads = 2;
    options.memory = bytes;
    return sweep(data, options);
  }

  /// As the refusal of a budget of one byte states it.
  static Index least_budget(const Dataset& data, Options options) {
    options.progress = [](const Progress&) { ADD_FAILURE() << "the work began"; };
    try {
      sweep_within(data, options, 1);
    } catch (const DeviceError& error) {
      double mebibytes = 0;
      std::istringstream(std::string(error.what()).substr(30)) >> mebibytes;
      EXPECT_THAT(error.what(), ::testing::StartsWith("the sweep would need at least "));
      return std::llround(mebibytes * 0x1p20);
    }
    return 0;
  }
};
GLMSWEEP_TEST_ON_DEVICES(Budget);

TEST_P(Budget, EveryMethodRunsInTheLeastThatItAsksFor) {
  for (const auto& [name, table, options] : every_method(is_instrumented())) {
    SCOPED_TRACE(name);
    const Dataset data = table.dataset();
    const Index least = least_budget(data, options);
    ASSERT_GT(least, 0);
    const Result found = sweep_within(data, options, least);
    EXPECT_TRUE(same_result(found, sweep_within(data, options, 0)));
    EXPECT_EQ(found.plan.memory, least);
    EXPECT_GT(found.plan.peak_memory, 0);
    EXPECT_LE(found.plan.peak_memory, least);
  }
}

TEST_P(Budget, LargerShapesRunInAnyBudgetThatIsAccepted) {
  if (is_instrumented()) GTEST_SKIP() << "too slow";
  Random random(5);
  for (int k = 0; k < 24; ++k) {
    const Family family = kAllFamilies[k % 3];
    const bool is_wide = k % 4 == 3;
    const Table table =
        make_table({.family = family,
                    .rows = is_wide ? random.integer(40, 120) : random.integer(600, 2500),
                    .features = is_wide ? random.integer(300, 900) : random.integer(20, 160),
                    .targets = family == Family::gaussian && random.coin() ? 9 : 1});
    const Options options{.family = family,
                          .l1_ratios = {random.coin() ? 0.0 : 0.7},
                          .n_lambdas = 8,
                          .lambda_min_ratio = 0.05,
                          .validation = KFold{static_cast<int>(random.integer(2, 6))}};
    const Dataset data = table.dataset();
    const Index budget = least_budget(data, options) * (1 + k / 3 % 4);
    const Result found = sweep_within(data, options, budget);
    SCOPED_TRACE(k);
    EXPECT_LE(found.plan.peak_memory, budget);
    EXPECT_THAT(curve(found, &Point::converged), ::testing::Each(true));
    EXPECT_TRUE(all_close(found.cv_means, sweep_within(data, options, 0).cv_means, 1e-4));
  }
}

TEST_P(Budget, AMappedFileOfFourTimesTheBudgetGivesTheSameAnswer) {
  // On the CPU each thread needs 4 MiB for its place in the file.
  const Index budget = Index{device() == "cpu" ? 12 : 2} << 20;
  const Index features = is_instrumented() && device() != "cpu" ? 200 : 250;
  for (const Family family : kFamilies) {
    if (family != Family::gaussian && is_instrumented()) continue;
    const Table table =
        make_table({.family = family, .rows = budget / 2 / features + 1, .features = features});
    const Index bytes = std::ssize(table.x) * Index{sizeof(double)};
    const Scratch scratch;
    std::FILE* file = std::fopen((scratch.path() / "x").c_str(), "w+b");
    ASSERT_EQ(std::fwrite(table.x.data(), bytes, 1, file), 1U);
    std::fflush(file);
    void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, fileno(file), 0);
    std::fclose(file);

    const MatrixView x =
        MatrixView::row_major(static_cast<double*>(mapped), table.rows(), features);
    const Options options{.lambdas = {0.1, 0.01}, .validation = KFold{2}, .tolerance = 1e-10};
    const Result found = sweep_within({x.in(Storage::mapped_file), table.y}, options, budget);
    EXPECT_TRUE(found.plan.streams);
    EXPECT_LE(found.plan.peak_memory, budget);
    EXPECT_TRUE(same_result(found, sweep(table.dataset(), {.lambdas = options.lambdas,
                                                           .validation = KFold{2},
                                                           .tolerance = 1e-10,
                                                           .device = "cpu"})));
    *static_cast<double*>(mapped) = 1;
    if (device() == "cpu") {
      EXPECT_THROW(Dataset(x.in(Storage::mapped_file), table.y), InputError);
    }
    munmap(mapped, bytes);
  }
}

TEST_P(Budget, MemoryThatNoFileHoldsIsRefusedAsAMappedFile) {
  const Table table = make_table({});
  EXPECT_THROW(Dataset(table.dataset().x().in(Storage::mapped_file), table.y), InputError);
}

TEST_P(Budget, ARefusalNamesTheLargestPart) {
  const Table table = make_table({.rows = 50, .features = 40, .targets = 300});
  try {
    sweep_within(table.dataset(), {.n_lambdas = 100000, .keep_folds = true}, 0);
    FAIL();
  } catch (const DeviceError& error) {
    EXPECT_THAT(error.what(), HasSubstr("keeping the folds, 1000000 models of 40 terms"));
  }
  EXPECT_THROW(sweep_within(table.dataset(), {}, -1), InputError);
}

}  // namespace
}  // namespace glmsweep::test
