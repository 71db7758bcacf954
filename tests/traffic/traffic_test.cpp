#include <cuda.h>
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include "emulator/counters.hpp"
#include "glmsweep/glmsweep.hpp"
#include "tests/support/data.hpp"

namespace glmsweep::test {
namespace {

using emulator::Counters;
using emulator::counters;

struct Traffic {
  Result result;
  Index launches;
  Index uploaded;
};

Traffic watch(const Dataset& data, Options options) {
  options.device = "cuda";
  const Counters before = counters();
  Result result = sweep(data, options);
  return {std::move(result), counters().kernel_launches - before.kernel_launches,
          counters().bytes_uploaded - before.bytes_uploaded};
}

TEST(Traffic, XIsUploadedByTheFirstSweepOnly) {
  for (const Family family : kFamilies) {
    const Table table = make_table({.family = family, .rows = 1001});
    const Dataset data = table.dataset();
    const Options options{.lambdas = {0.1}, .validation = KFold{2}};
    const Index x_bytes = std::ssize(table.x) * Index{sizeof(double)};
    const Index first = watch(data, options).uploaded;
    const Index second = watch(data, options).uploaded;
    EXPECT_EQ(first - second, x_bytes);
    EXPECT_LT(second, x_bytes / 4);
  }
}

TEST(Traffic, RidgeLaunchesDoNotGrowWithTheGrid) {
  const Table table = make_table({.rows = 61, .features = 5});
  const auto launches = [&](int lambdas) {
    return watch(table.dataset(), {.n_lambdas = lambdas, .validation = KFold{3}}).launches;
  };
  EXPECT_EQ(launches(2), launches(4));
  EXPECT_EQ(launches(200), launches(400));
}

TEST(Traffic, AnIterationSynchronisesOnceAndAllocatesNothing) {
  const Table table = make_table({.family = Family::binomial, .rows = 101, .features = 5});
  // The callback runs once an iteration. Batches change only where models finish.
  std::vector<Counters> readings;
  Options options{.lambdas = {0.01}, .validation = KFold{5}, .tolerance = 1e-10};
  options.progress = [&](const Progress& progress) {
    if (progress.models_done == 1) readings.push_back(counters());
  };
  watch(table.dataset(), options);
  // The first two steps of the folds' batch set up and factorise.
  ASSERT_GE(readings.size(), 6U);
  for (size_t k = 3; k < readings.size(); ++k) {
    EXPECT_EQ(readings[k].synchronisations - readings[k - 1].synchronisations, 1);
    EXPECT_EQ(readings[k].allocations, readings[k - 1].allocations);
  }
}

TEST(Traffic, ACallerWithNoContextIsLeftWithNone) {
  void* get_context = nullptr;
  cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &get_context, CUDA_VERSION, 0);
  watch(make_table({.rows = 21, .features = 2}).dataset(), {.lambdas = {1}});
  CUcontext context = nullptr;
  ASSERT_EQ(reinterpret_cast<decltype(&cuCtxGetCurrent)>(get_context)(&context), CUDA_SUCCESS);
  EXPECT_EQ(context, nullptr);
}

TEST(Traffic, NothingIsLeftOnceTheDatasetIsGoneEvenAfterAnException) {
  const Table table = make_table({.family = Family::binomial, .rows = 101, .features = 5});
  const Index before = counters().live_allocations;
  {
    const Dataset data = table.dataset();
    Options options{.n_lambdas = 3, .validation = KFold{2}};
    watch(data, options);
    options.progress = [](const Progress& progress) {
      if (progress.models_done > 0) throw std::runtime_error("stop");
    };
    EXPECT_THROW(watch(data, options), std::runtime_error);
  }
  EXPECT_EQ(counters().live_allocations, before);
}

}  // namespace
}  // namespace glmsweep::test
