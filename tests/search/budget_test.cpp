// Plans for jobs that are too large to run in a test.
#include "host/search/budget.hpp"

#include <gtest/gtest.h>

#include "glmsweep/errors.hpp"

namespace glmsweep::detail {
namespace {

TEST(Budget, AnImageNetProbeFitsOneGpuAndTwoGigabytesOfTheHost) {
  constexpr Index kRows = 1'280'000;
  constexpr Index kFeatures = 1024;
  constexpr Index kHostBytes = 2'000'000'000;
  // A sweep plans with nine tenths of an 80 GB card.
  constexpr Index kGpuBytes = 72'000'000'000;
  std::vector<double> labels(kRows);
  for (Index row = 0; row < kRows; ++row) labels[row] = static_cast<double>(row % 1000);
  const float never_read = 0;
  const MatrixView x = MatrixView::row_major(&never_read, kRows, kFeatures);
  std::vector<std::string> warnings;
  const Target target({labels}, {.family = Family::multinomial}, warnings);

  Options options{.family = Family::multinomial};
  const auto plan = [&] {
    const std::vector<GridPath> grid = plan_grid(options, kFeatures);
    const ValidationPlan validation(options, target, grid);
    const MemoryNeeds needs(options, target, grid, validation, kRows, 16);
    needs.require_host(kHostBytes);
    return needs.divide(kGpuBytes, x, false);
  };
  EXPECT_FALSE(plan().streams);
  options.keep_folds = options.keep_path = true;
  EXPECT_THROW(plan(), DeviceError);
}

}  // namespace
}  // namespace glmsweep::detail
