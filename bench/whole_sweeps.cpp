// A whole sweep of a workload, from host memory.
#include <algorithm>

#include "bench/rig.hpp"
#include "glmsweep/glmsweep.hpp"
#include "host/io/input/grid.hpp"
#include "host/io/input/input.hpp"

namespace glmsweep::bench {
namespace {

/// The products and eigendecompositions that the sweep's method cannot do without, as if all were
/// float64; and one read of X for each pass of a whole batch.
Work min_work(const io::Input& input, const Result& result) {
  const auto real = [](auto count) { return static_cast<double>(count); };
  const auto used = [&](const char* method) {
    return std::ranges::count(result.plan.methods, method) > 0;
  };
  constexpr double kEigen = 14.0 / 3;
  const double n = real(input.x.view.rows());
  const double p = real(input.x.view.columns());
  const double splits = real(result.splits + 1);
  const double outputs = real(result.model.outputs());
  const Plan& plan = result.plan;
  Work work{0, real(1 + plan.evaluations) * n * p * sizeof(double)};
  if (result.model.family != Family::gaussian) {
    work.flops =
        n * p * (4 * outputs * real(plan.passes - plan.hessians) + p * real(plan.hessians));
  } else if (used("dual")) {
    // The first pass is for the moments, and each other makes a kernel.
    work.flops = real(plan.passes - 1) * n * n * p + splits * kEigen * n * n * n;
  } else if (used("working-set")) {
    work.flops = 2 * n * p * real(result.models);
  } else {
    const double each =
        used("active-set") ? 4 * real(result.points.size()) : kEigen * p + 10 * outputs;
    work.flops = n * p * (p + 2 * outputs) + splits * p * p * each;
  }
  return work;
}

void sweep_workload(benchmark::State& state, const Rig& rig, const std::filesystem::path& folder) {
  const io::Input input = io::read_input(
      {.data = folder / "X.npy", .y = folder / "y.npy", .fold_ids = folder / "folds.npy"});
  const io::Grid grid = io::read_grid(folder / "grid.json");
  const Options options{.family = grid.family,
                        .paths = grid.paths,
                        .validation = FoldIds{input.fold_ids},
                        .device = rig.device()};
  Result result;
  double total = 0;
  for ([[maybe_unused]] auto iteration : state) {
    result = sweep(Dataset(input.x.view, input.y.view), options);
    state.SetIterationTime(result.seconds.sweep);
    total += result.seconds.sweep;
  }
  if (!std::ranges::all_of(result.points, &Point::converged)) {
    state.SkipWithError("a model did not converge");
    return;
  }
  const double seconds = total / static_cast<double>(state.iterations());
  const auto models = static_cast<double>(result.models);
  state.counters["models_per_second"] = models / seconds;
  state.counters["passes_per_model"] = static_cast<double>(result.plan.passes) / models;
  rig.report(state, min_work(input, result), seconds);
}

}  // namespace

void add_sweep(Rig& rig, const std::filesystem::path& workload) {
  const std::string name = "sweep/" + std::filesystem::canonical(workload).filename().string();
  benchmark::RegisterBenchmark(
      name.c_str(),
      [&rig, workload](benchmark::State& state) { sweep_workload(state, rig, workload); })
      ->UseManualTime()
      ->Iterations(2)
      ->Unit(benchmark::kMillisecond);
}

}  // namespace glmsweep::bench
