// Sweeps on a device whose libraries take only small matrices, or whose float64 is slow.
#include <gmock/gmock.h>

#include "glmsweep/glmsweep.hpp"
#include "host/arrays/cuda_loader.hpp"
#include "host/driver/device_choice.hpp"
#include "kernels/cuda/tuning.hpp"
#include "tests/support/data.hpp"
#include "tests/support/device_test.hpp"
#include "tests/support/results.hpp"

namespace glmsweep::detail {
namespace {

using ::testing::HasSubstr;

class DeviceLimits : public test::DeviceTest {
 protected:
  /// Sweeps as usual, and then with the changed tuning. The scores must agree.
  static std::pair<Result, Result> compare(const test::Table& table, Options options,
                                           const std::function<void(Tuning&)>& change) {
    options.device = device();
    options.tolerance = 1e-10;
    const Dataset data = table.dataset();
    Result usual = sweep(data, options);
    change(const_cast<Tuning&>(Residency::of(data).open(device() == "cpu" ? kCpu : 0).tuning()));
    Result changed = sweep(data, options);
    EXPECT_THAT(test::curve(changed, &Point::converged), ::testing::Each(true));
    EXPECT_TRUE(test::all_close(test::curve(changed, &Point::cv_mean),
                                test::curve(usual, &Point::cv_mean), 1e-7));
    return {std::move(usual), std::move(changed)};
  }

  /// With a repeated column, so that a tiny lambda needs QR.
  static test::Table collinear() {
    const test::Table table = test::make_table({.rows = 61, .features = 4});
    return table.with_new_column([&](Index row) { return table.at(row, 0); });
  }
};
GLMSWEEP_TEST_ON_DEVICES(DeviceLimits);

TEST_P(DeviceLimits, RidgeBeyondTheEigensolverIsSolvedIteratively) {
  for (const Index features : {11, 260}) {
    const auto [usual, changed] = compare(test::make_table({.rows = 24, .features = features}),
                                          {.lambdas = {30, 10}, .validation = KFold{2}},
                                          [](Tuning& tuning) { tuning.max_eigen_rows = 10; });
    EXPECT_THAT(usual.plan.methods, ::testing::ElementsAre(features > 24 ? "dual" : "cholesky"));
    EXPECT_THAT(changed.plan.methods, ::testing::Contains("quasi-newton"));
  }
}

TEST_P(DeviceLimits, IllConditionedRidgeBeyondTheSvdIsFinishedOnTheRows) {
  const auto [usual, changed] = compare(collinear(), {.lambdas = {1e-8}, .validation = KFold{2}},
                                        [](Tuning& tuning) { tuning.max_svd_rows = 4; });
  EXPECT_TRUE(test::used_method(usual, "qr"));
  EXPECT_FALSE(test::used_method(changed, "qr"));
}

TEST_P(DeviceLimits, QrOfTooManyEntriesGoesInBlocks) {
  const auto few_entries = [](Tuning& tuning) { tuning.max_qr_entries = 120; };
  EXPECT_TRUE(test::used_method(
      compare(collinear(), {.lambdas = {1e-8}, .validation = KFold{2}}, few_entries).second, "qr"));
  compare(test::make_table({.rows = 7, .features = 40}),
          {.lambdas = {1, 0.1}, .validation = LeaveOneOut{}}, few_entries);
}

TEST_P(DeviceLimits, LeaveOneOutBeyondTheSvdIsRefusedBeforeAnyWork) {
  const auto run = [] {
    bool has_worked = false;
    const Options options{.lambdas = {1},
                          .validation = LeaveOneOut{},
                          .progress = [&](const Progress&) { EXPECT_FALSE(has_worked); }};
    compare(collinear(), options, [&](Tuning& tuning) {
      tuning.max_svd_rows = 6;
      has_worked = true;
    });
  };
  EXPECT_THAT(run, ::testing::ThrowsMessage<InputError>(HasSubstr("7 rows, but this device")));
}

TEST_P(DeviceLimits, SlowFloat64TakesMoreFloat32PassesToTheSameScores) {
  const auto [usual, changed] =
      compare(test::make_table({.family = Family::binomial, .rows = 1001, .features = 3}),
              {.lambdas = {1, 0.5, 0.25}, .validation = KFold{2}},
              [](Tuning& tuning) { tuning.has_slow_float64 = true; });
  EXPECT_NE(changed.plan.passes, usual.plan.passes);
}

TEST(GpuTuning, KnowsAGraphicsCardByItsRates) {
  EXPECT_FALSE(gpu::tuning_for({67e12, 33.5e12}).has_slow_float64);
  EXPECT_TRUE(gpu::tuning_for({8e12, 0.25e12}).has_slow_float64);
}

using AutoDevice = test::DeviceTest;
GLMSWEEP_TEST_ON_GPU(AutoDevice);

TEST_P(AutoDevice, WeighsTheGpusRateInTheSweepsPrecision) {
  // These processors are faster than the GPU in float64, and slower than it in float32.
  const int processors = static_cast<int>(1.4 * cuda_module().peak_flops(0).float64 / 2 / 2e10);
  const auto choose = [&](Precision precision, int count) {
    Residency residency;
    Collective alone;
    return open_device(residency, {"auto", 1e17, precision, count}, alone);
  };
  EXPECT_THAT(choose(Precision::float64, processors).reason, HasSubstr("would be no faster"));
  EXPECT_EQ(choose(Precision::float32, processors).device, 0);
  EXPECT_EQ(choose(Precision::float64, processors / 2).device, 0);
}

}  // namespace
}  // namespace glmsweep::detail
