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
    // A few rows of each fold are sent ahead of the rest.
    EXPECT_GE(first - second, x_bytes);
    EXPECT_LE(first - second, x_bytes + table.features * 2 * 15 * Index{sizeof(double)});
    EXPECT_LT(second, x_bytes / 4);
  }
}

TEST(Traffic, TheFirstPassStartsBeforeXHasArrived) {
  const Table table = make_table({.rows = 2000, .features = 20});
  const Index x_bytes = std::ssize(table.x) * Index{sizeof(double)};
  const Dataset data = table.dataset();
  Options options{.lambdas = {1}, .validation = KFold{2}, .memory = 3 << 20};
  // The callback runs after each fold's part of a window.
  std::set<Index> uploaded;
  options.progress = [&](const Progress&) { uploaded.insert(counters().bytes_uploaded); };
  const Index before = counters().bytes_uploaded;
  const Result first = watch(data, options).result;
  ASSERT_FALSE(first.plan.streams);
  EXPECT_GE(std::ranges::count_if(uploaded, [&](Index sum) { return sum - before < x_bytes; }), 4);
  EXPECT_EQ(watch(data, options).result.model.coefficients, first.model.coefficients);
}

TEST(Traffic, AFewLargeModelsTakeManyBlocksAndStayOnTheGpu) {
  const Table table =
      make_table({.family = Family::multinomial, .rows = 70, .features = 64, .classes = 16});
  const Index model_bytes = Index{sizeof(double)} * 65 * 16;
  std::vector<Counters> readings;
  Options options{.family = Family::multinomial, .lambdas = {1}, .validation = NoValidation{}};
  options.progress = [&](const Progress& progress) {
    if (progress.models_done == 0) readings.push_back(counters());
  };
  watch(table.dataset(), options);
  // The first readings are of the pass for the moments.
  ASSERT_GT(readings.size(), 10U);
  EXPECT_LT(readings.back().bytes_downloaded - readings[3].bytes_downloaded, model_bytes / 4);
  EXPECT_GT(readings.back().cooperative_launches - readings[3].cooperative_launches,
            std::ssize(readings));
}

TEST(Traffic, StreamedTilesWaitForNoStream) {
  const auto watch_rows = [](Index rows) {
    const Table table = make_table({.rows = rows, .features = 40});
    const Index before = counters().stream_synchronisations;
    const Traffic traffic =
        watch(table.dataset(), {.lambdas = {1}, .validation = KFold{2}, .memory = 1500000});
    EXPECT_TRUE(traffic.result.plan.streams);
    EXPECT_LT(traffic.uploaded, std::ssize(table.x) * 8 * 5 / 4);
    return std::pair(traffic.launches, counters().stream_synchronisations - before);
  };
  const auto few = watch_rows(2000);
  const auto many = watch_rows(4000);
  EXPECT_GT(many.first, few.first + 20);
  EXPECT_EQ(many.second, few.second);
}

TEST(Traffic, ArraysOnTheGpuStayThereAndFollowTheCallersStream) {
  const Table table = make_table({.rows = 1001});
  const Index bytes = std::ssize(table.x) * Index{sizeof(double)};
  cudaStream_t stream = nullptr;
  void* x = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMalloc(&x, bytes);
  cudaMemcpyAsync(x, table.x.data(), bytes, cudaMemcpyHostToDevice, stream);
  const Dataset data(
      MatrixView::row_major(static_cast<double*>(x), 1001, table.features).in(Storage::gpu),
      table.y);
  const Index before = counters().bytes_downloaded;
  const Traffic traffic = watch(data, {.lambdas = {1}, .validation = KFold{2}, .stream = stream});
  EXPECT_LT(traffic.uploaded + counters().bytes_downloaded - before, bytes / 2);

  // The stream is needed no longer than the sweep.
  cudaStreamDestroy(stream);
  EXPECT_EQ(watch(data, {.lambdas = {1}, .validation = KFold{2}}).result.model.coefficients,
            traffic.result.model.coefficients);
  cudaFree(x);
}

TEST(Traffic, RidgeLaunchesDoNotGrowWithTheGrid) {
  const Table table = make_table({.rows = 61, .features = 5});
  const auto launches = [&](int lambdas) {
    return watch(table.dataset(), {.n_lambdas = lambdas, .validation = KFold{3}}).launches;
  };
  EXPECT_EQ(launches(2), launches(4));
  EXPECT_EQ(launches(200), launches(400));
}

/// The counters at each iteration of the folds' batch at one lambda, once it is set up.
std::vector<Counters> read_iterations(Family family, double l1_ratio, Index rows, int folds) {
  const Table table = make_table({.family = family, .rows = rows, .features = 5});
  // The callback runs once an iteration. Batches change only where models finish.
  std::vector<Counters> readings;
  Options options{.family = family, .paths = {{l1_ratio, {0.01}}}, .validation = KFold{folds}};
  options.tolerance = 1e-12;
  options.progress = [&](const Progress& progress) {
    if (progress.models_done == 1) readings.push_back(counters());
  };
  watch(table.dataset(), options);
  // The first two steps set up and factorise.
  EXPECT_GE(readings.size(), 5U);
  readings.erase(readings.begin(), readings.begin() + 2);
  return readings;
}

TEST(Traffic, AnIterationSynchronisesOnceAndAllocatesNothing) {
  for (const Family family : {Family::binomial, Family::multinomial}) {
    for (const auto& [l1_ratio, rows] : {std::pair(0.0, 101), {1.0, 301}, {0.0, 1003}}) {
      const std::vector<Counters> readings = read_iterations(family, l1_ratio, rows, 5);
      for (size_t k = 1; k < readings.size(); ++k) {
        EXPECT_EQ(readings[k].synchronisations - readings[k - 1].synchronisations, 1);
        EXPECT_EQ(readings[k].allocations, readings[k - 1].allocations);
        EXPECT_LT(readings[k].bytes_downloaded - readings[k - 1].bytes_downloaded, 100);
      }
    }
  }
}

TEST(Traffic, AnIterationsLaunchesDoNotGrowWithItsModels) {
  for (const Family family : {Family::binomial, Family::multinomial}) {
    for (const double l1_ratio : {0, 1}) {
      const auto calls = [&](int folds) {
        const std::vector<Counters> at = read_iterations(family, l1_ratio, 101, folds);
        return std::pair(at[1].kernel_launches - at[0].kernel_launches,
                         at[1].library_calls - at[0].library_calls);
      };
      EXPECT_EQ(calls(4), calls(24));
    }
  }
}

TEST(Traffic, GaussianLaunchesDoNotGrowWithTargetsOrWideGrids) {
  const auto launches = [](Recipe recipe, double l1_ratio, int lambdas) {
    const Table table = make_table(recipe);
    const Options options{.paths = {{l1_ratio, log_spaced(1, 0.1, lambdas)}},
                          .validation = KFold{2}};
    return watch(table.dataset(), options).launches;
  };
  for (const double l1_ratio : {0, 1}) {
    EXPECT_EQ(launches({.rows = 41, .features = 3, .targets = 3}, l1_ratio, 10),
              launches({.rows = 41, .features = 3, .targets = 20}, l1_ratio, 20));
  }
  EXPECT_EQ(launches({.rows = 9, .features = 257}, 0, 2),
            launches({.rows = 9, .features = 257}, 0, 50));
}

TEST(Traffic, WorkingSetsLaunchForEachRoundAndNotForEachModel) {
  const Table table = make_table({.rows = 9, .features = 257});
  const auto launches = [&](int lambdas) {
    const Path path{1, log_spaced(0.5, 0.3, lambdas)};
    return watch(table.dataset(), {.paths = {path}, .validation = KFold{2}}).launches;
  };
  EXPECT_LE(launches(60), launches(12) * 5 / 4);
}

TEST(Traffic, RidgeDownloadsNoCoefficientsButTheChosen) {
  const Table table = make_table({.rows = 201, .features = 60, .targets = 12});
  const Index before = counters().bytes_downloaded;
  const Result result = watch(table.dataset(), {.n_lambdas = 200, .validation = KFold{2}}).result;
  const Index of_coefficients = result.models * table.features * Index{sizeof(double)};
  EXPECT_LT(counters().bytes_downloaded - before, of_coefficients / 5);
}

TEST(Traffic, ProfilerRangesAreThePhases) {
  counters().range_names = {"plan"};  // That one ends before the device starts.
  const Table table = make_table({.family = Family::binomial, .rows = 41, .features = 3});
  const Result result = watch(table.dataset(), {.n_lambdas = 3, .validation = KFold{2}}).result;
  std::set<std::string> phases;
  for (const Phase& phase : result.seconds.phases) phases.insert(phase.name);
  EXPECT_TRUE(phases.contains("hessians"));
  EXPECT_EQ(counters().range_names, phases);
  EXPECT_EQ(counters().open_ranges, 0);
}

TEST(Traffic, ACallerWithNoContextIsLeftWithNone) {
  void* get_context = nullptr;
  cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &get_context, CUDA_VERSION, 0);
  watch(make_table({.rows = 21, .features = 2}).dataset(), {.lambdas = {1}});
  CUcontext context = nullptr;
  ASSERT_EQ(reinterpret_cast<decltype(&cuCtxGetCurrent)>(get_context)(&context), CUDA_SUCCESS);
  EXPECT_EQ(context, nullptr);
}

TEST(Traffic, PlainAllocationsGiveTheSameModel) {
  const Table table = make_table({.rows = 41, .features = 3});
  const Options options{.lambdas = {1}, .validation = KFold{2}};
  const Result usual = watch(table.dataset(), options).result;
  const Index before = counters().live_allocations;
  setenv("GLMSWEEP_CUDA_NO_POOL", "1", 1);
  EXPECT_EQ(watch(table.dataset(), options).result.model.coefficients, usual.model.coefficients);
  unsetenv("GLMSWEEP_CUDA_NO_POOL");
  EXPECT_EQ(counters().live_allocations, before);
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
