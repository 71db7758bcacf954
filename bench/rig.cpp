#include "bench/rig.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <chrono>
#include <numeric>
#include <random>

#include "host/driver/device_choice.hpp"

namespace glmsweep::bench {

using detail::Op;

template <class Real>
detail::MatricesOf<Real> random_matrices(detail::Backend& backend, Index rows, Index columns,
                                         Index count) {
  std::minstd_rand random;
  std::vector<Real> values(rows * columns * count);
  for (Real& value : values) value = std::uniform_real_distribution<Real>(-1, 1)(random);
  detail::MatricesOf<Real> matrices(backend, rows, columns, count);
  matrices.upload(values);
  return matrices;
}
template detail::MatricesOf<double> random_matrices(detail::Backend&, Index, Index, Index);
template detail::MatricesOf<float> random_matrices(detail::Backend&, Index, Index, Index);

static detail::Backend& open(detail::Residency& residency, const std::string& device) {
  detail::Collective alone;
  return residency.open(detail::open_device(residency, {device}, alone).device);
}

Rig::Rig(std::string device) : device_(std::move(device)), backend_(&open(residency_, device_)) {
  const detail::BackendScope scope(backend(), threads());
  gemm_rate_ = measure_gemm<double>();
  float32_gemm_rate_ = measure_gemm<float>();
  bandwidth_ = measure_copy();
  benchmark::AddCustomContext("device", backend().name());
  benchmark::AddCustomContext("gemm_gflops", fmt::format("{:.0f}", gemm_rate_ / 1e9));
  benchmark::AddCustomContext("float32_gemm_gflops",
                              fmt::format("{:.0f}", float32_gemm_rate_ / 1e9));
  benchmark::AddCustomContext("copy_gb_per_second", fmt::format("{:.1f}", bandwidth_ / 1e9));
}

int Rig::threads() { return omp_get_max_threads(); }

double Rig::seconds_of(const std::function<void()>& call) {
  backend().synchronize();
  const auto start = std::chrono::steady_clock::now();
  call();
  backend().synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double Rig::rate_of(double amount, const std::function<void()>& call) {
  constexpr int kTries = 5;
  double best = 0;
  for (int k = 0; k < kTries; ++k) best = std::max(best, amount / seconds_of(call));
  return best;
}

template <class Real>
double Rig::measure_gemm() {
  const Index n = backend().tuning().reads_host_memory ? 2048 : 4096;
  const auto all = random_matrices<Real>(backend(), n, n, 3);
  return rate_of(2 * static_cast<double>(n * n * n), [&] {
    backend().multiply(Op::plain, {all[0]}, Op::plain, {all[1]}, 0, {all[2]});
  });
}

/// Bytes read and written.
double Rig::measure_copy() {
  constexpr Index kSide = 6144;
  detail::Matrices both(backend(), kSide, kSide, 2);
  both.zero();
  std::vector<Index> columns(kSide);
  std::iota(columns.begin(), columns.end(), 0);
  const detail::Buffer<Index> picks(backend(), columns);
  return rate_of(static_cast<double>(both.size() * sizeof(double)), [&] {
    backend().launch(detail::PickColumns<double>{both[0], picks.data(), both[1]}, kSide, kSide);
  });
}

void Rig::report(benchmark::State& state, Work work, double seconds) const {
  state.counters["gemm_share"] =
      work.flops / seconds / (work.is_float32 ? float32_gemm_rate_ : gemm_rate_);
  state.counters["bandwidth_share"] = work.bytes / seconds / bandwidth_;
}

void Rig::measure(benchmark::State& state, Work work, const std::function<void()>& call,
                  const std::function<void()>& prepare) {
  const auto once = [&] {
    if (prepare) prepare();
    return seconds_of(call);
  };
  once();
  double total = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const double seconds = once();
    state.SetIterationTime(seconds);
    total += seconds;
  }
  report(state, work, total / static_cast<double>(state.iterations()));
}

}  // namespace glmsweep::bench
