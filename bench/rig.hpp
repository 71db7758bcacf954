// The device under measurement, and its ceilings as measured in this same run.
#pragma once

#include <benchmark/benchmark.h>

#include <filesystem>
#include <functional>
#include <string>

#include "host/data/residency.hpp"

namespace glmsweep::bench {

/// What one call does.
struct Work {
  double flops = 0;
  double bytes = 0;
  bool is_float32 = false;
};

class Rig {
 public:
  explicit Rig(std::string device);

  const std::string& device() const { return device_; }
  /// Not entered.
  detail::Backend& backend() { return *backend_; }
  static int threads();

  /// Adds the shares of the gemm rate and of the memory bandwidth that `work` in this time is.
  void report(benchmark::State& state, Work work, double seconds) const;
  /// Times call() after a warm-up. `prepare` runs before each, and is not timed.
  void measure(benchmark::State& state, Work work, const std::function<void()>& call,
               const std::function<void()>& prepare = {});

 private:
  double seconds_of(const std::function<void()>& call);
  /// The best of a few tries.
  double rate_of(double amount, const std::function<void()>& call);
  template <class Real>
  double measure_gemm();
  double measure_copy();

  std::string device_;
  detail::Residency residency_;
  detail::Backend* backend_;
  double gemm_rate_ = 0;
  double float32_gemm_rate_ = 0;
  double bandwidth_ = 0;
};

/// Uniform on [-1, 1].
template <class Real>
detail::MatricesOf<Real> random_matrices(detail::Backend& backend, Index rows, Index columns,
                                         Index count = 1);

void add_primitives(Rig& rig);
/// `workload` is a folder from workloads.py.
void add_sweep(Rig& rig, const std::filesystem::path& workload);

}  // namespace glmsweep::bench
