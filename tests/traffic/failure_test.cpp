// Every allocation and library call of a sweep fails in turn.
#include <gmock/gmock.h>

#include "emulator/counters.hpp"
#include "emulator/planned_failure.hpp"
#include "glmsweep/glmsweep.hpp"
#include "tests/support/data.hpp"

namespace glmsweep::test {
namespace {

using emulator::counters;

/// The sweep's coefficients, or none if it gave an error.
std::vector<double> try_sweep(const Dataset& data, const Options& options) {
  try {
    return sweep(data, options).model.coefficients;
  } catch (const DeviceError& error) {
    EXPECT_THAT(error.what(), ::testing::ContainsRegex("^(CUDA|cuBLAS|cuSOLVER) failed in ."));
    return {};
  }
}

/// With `starts_anew`, the calls that start the GPU and upload x are among those that fail.
void fail_each_call(const Table& table, Options options, bool starts_anew = false) {
  options.device = "cuda";
  std::optional<Dataset> kept = table.dataset();
  const std::vector<double> expected = sweep(*kept, options).model.coefficients;
  const auto live = [] { return counters().live_allocations + counters().live_handles; };
  const Index before = live();
  Index errors = 0;
  for (Index call = 1; true; ++call) {
    // A lone failure of an allocation is retried, so a lasting one is needed too.
    for (const bool lasts : {false, true}) {
      emulator::plan_failure(call, lasts);
      const std::vector<double> found = try_sweep(starts_anew ? table.dataset() : *kept, options);
      const bool has_come = emulator::has_planned_failure_come();
      emulator::plan_failure(0);
      ASSERT_EQ(live(), before) << "call " << call;
      if (found.empty()) {
        ++errors;
        break;
      }
      ASSERT_EQ(found, expected) << "call " << call;
      ASSERT_FALSE(has_come && lasts) << "call " << call << " failed unnoticed";
      if (has_come) continue;
      EXPECT_EQ(errors, call - 1);
      EXPECT_GT(errors, 30);
      kept.reset();
      EXPECT_EQ(live(), 0);
      return;
    }
  }
}

TEST(Failures, InStartingTheGpuAndInRidge) {
  fail_each_call(make_table({.rows = 9, .features = 2}), {.lambdas = {1}, .validation = KFold{2}},
                 true);
}

TEST(Failures, InTheLassoAndInQr) {
  Table table = make_table({.rows = 9, .features = 2});
  for (Index row = 0; row < table.rows(); ++row) table.at(row, 1) = table.at(row, 0);
  fail_each_call(table, {.l1_ratios = {1}, .lambdas = {0.1, 0}, .validation = NoValidation{}});
}

TEST(Failures, InLeaveOneOutForSeveralTargets) {
  fail_each_call(make_table({.rows = 9, .features = 2, .targets = 2}),
                 {.lambdas = {1}, .validation = LeaveOneOut{}});
}

TEST(Failures, InStreaming) {
  const Table table = make_table({.rows = 60, .features = 2});
  Options options{.lambdas = {1}, .validation = NoValidation{}, .device = "cuda", .threads = 1};
  // The least budget that is accepted has no room for x.
  for (options.memory = 1 << 20; true; options.memory += 512) {
    try {
      ASSERT_TRUE(sweep(table.dataset(), options).plan.streams);
      break;
    } catch (const DeviceError& error) {
      ASSERT_THAT(error.what(), ::testing::HasSubstr("would need at least"));
    }
  }
  fail_each_call(table, options);
}

TEST(Failures, InTheDualForm) {
  fail_each_call(make_table({.rows = 3, .features = 257}),
                 {.lambdas = {1}, .validation = NoValidation{}});
}

TEST(Failures, InAnIterativePath) {
  fail_each_call(
      make_table({.family = Family::binomial, .rows = 17, .features = 2}),
      {.lambdas = {1}, .validation = KFold{2}, .metric = Metric::auc, .tolerance = 1e-2});
}

}  // namespace
}  // namespace glmsweep::test
