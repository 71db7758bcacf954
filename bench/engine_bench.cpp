// Google Benchmark on one device: its primitives, and a whole sweep of each workload given.
#include <fmt/format.h>

#include "bench/rig.hpp"

int main(int count, char** arguments) try {
  benchmark::Initialize(&count, arguments);
  if (count < 2) {
    fmt::print(stderr, "usage: engine_bench cpu|cuda[:N] [WORKLOAD_FOLDER...] [--benchmark_...]\n");
    return 2;
  }
  glmsweep::bench::Rig rig(arguments[1]);
  glmsweep::bench::add_primitives(rig);
  for (int k = 2; k < count; ++k) glmsweep::bench::add_sweep(rig, arguments[k]);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "engine_bench: %s\n", error.what());
  return 1;
}
