// A GPU's ceilings, and the library calls between which the CUDA back end has to choose.
#include <benchmark/benchmark.h>

#include <random>
#include <vector>

#include "kernels/cuda/check.hpp"

namespace glmsweep::detail::gpu {
namespace {

using Memory = Owned<void*, cudaFree>;

constexpr double kOne = 1;
constexpr double kZero = 0;
constexpr auto kLower = CUBLAS_FILL_MODE_LOWER;
constexpr Index kEntries = Index{1} << 27;
constexpr Index kBytes = kEntries * sizeof(double);

Memory allocate(size_t bytes) {
  return create<Memory>("cudaMalloc", [=](void** memory) { return cudaMalloc(memory, bytes); });
}

void copy(void* to, const void* from, Index bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "cudaMemcpy");
}

/// Handles, and three arrays of 1 GiB: random numbers in `a`, scratch in the others.
struct Rig {
  Rig() {
    std::mt19937_64 random;
    for (double& value : host) value = std::uniform_real_distribution(-1.0, 1.0)(random);
    copy(a, host.data(), kBytes);
  }

  /// Fills `b` with `count` positive definite matrices of order n.
  void make_grams(Index n, Index count) const {
    check(cublasDgemmStridedBatched_64(blas.get(), CUBLAS_OP_N, CUBLAS_OP_T, n, n, 2 * n, &kOne, a,
                                       n, n, a, n, n, &kZero, b, n, n * n, count),
          "gemm");
  }

  std::vector<double> host = std::vector<double>(kEntries);
  Memory memory = allocate(3 * kBytes);
  double* a = static_cast<double*>(memory.get());
  double* b = a + kEntries;
  double* c = b + kEntries;
  Memory info_memory = allocate(1 << 16);
  int* info = static_cast<int*>(info_memory.get());
  Owned<cublasHandle_t, cublasDestroy> blas = create<decltype(blas)>("cublasCreate", cublasCreate);
  Owned<cusolverDnHandle_t, cusolverDnDestroy> solver =
      create<decltype(solver)>("cusolverDnCreate", cusolverDnCreate);
};

const Rig& rig() {
  static const Rig& instance = *new Rig;  // Never destroyed, since CUDA may shut down first.
  return instance;
}

/// Times call() after one warm-up, and reports `amount` of bytes, flops or matrices a second.
template <class Call>
void measure(benchmark::State& state, double amount, Call call) {
  const auto finish = [&] {
    call();
    check(cudaDeviceSynchronize(), "the benchmark");
  };
  finish();
  for ([[maybe_unused]] auto iteration : state) finish();
  state.counters["rate"] = {amount, benchmark::Counter::kIsIterationInvariantRate};
}

void device_copy(benchmark::State& state) {
  measure(state, 2.0 * kBytes, [] { copy(rig().b, rig().a, kBytes); });
}

void upload_pageable(benchmark::State& state) {
  measure(state, kBytes, [] { copy(rig().b, rig().host.data(), kBytes); });
}

void upload_pinned(benchmark::State& state) {
  constexpr Index kSize = kBytes / 8;
  const auto pinned = create<Owned<void*, cudaFreeHost>>(
      "cudaMallocHost", [](void** memory) { return cudaMallocHost(memory, kSize); });
  measure(state, kSize, [&] { copy(rig().b, pinned.get(), kSize); });
}

/// A [m, k] times B [k, n] or, with `transposed`, A' B, as `slabs` partial products along k.
template <bool kTransposed>
void gemm(benchmark::State& state) {
  const Index m = state.range(0);
  const Index n = state.range(1);
  const Index slabs = state.range(3);
  const Index k = state.range(2) / slabs;
  measure(state, 2.0 * static_cast<double>(m * n * k * slabs), [&] {
    check(cublasDgemmStridedBatched_64(rig().blas.get(), kTransposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                                       CUBLAS_OP_N, m, n, k, &kOne, rig().a, kTransposed ? k : m,
                                       m * k, rig().a, k * slabs, k, &kZero, rig().c, m, m * n,
                                       slabs),
          "gemm");
  });
}

// Both count the flops of one triangle, so their rates compare.
void gram_by_gemm(benchmark::State& state) {
  const Index n = state.range(0);
  const Index ld = (n + 3) / 4 * 4;
  const Index slabs = state.range(2);
  const Index k = state.range(1) / slabs;
  measure(state, static_cast<double>(n * n * k * slabs), [&] {
    check(cublasDgemmStridedBatched_64(rig().blas.get(), CUBLAS_OP_N, CUBLAS_OP_T, n, n, k, &kOne,
                                       rig().a, ld, ld * k, rig().a, ld, ld * k, &kZero, rig().c, n,
                                       n * n, slabs),
          "gemm");
  });
}

void gram_by_syrk(benchmark::State& state) {
  const Index n = state.range(0);
  const Index k = state.range(1);
  measure(state, static_cast<double>(n * n * k), [&] {
    check(cublasDsyrk_64(rig().blas.get(), kLower, CUBLAS_OP_N, n, k, &kOne, rig().a,
                         (n + 3) / 4 * 4, &kZero, rig().c, n),
          "syrk");
  });
}

/// Times factorise() on fresh copies, in `c`, of range(1) matrices of order range(0).
template <class Factorise>
void measure_factorisation(benchmark::State& state, Factorise factorise) {
  const Index n = state.range(0);
  const Index count = state.range(1);
  rig().make_grams(n, count);
  measure(state, static_cast<double>(count), [&] {
    copy(rig().c, rig().b, n * n * count * Index{sizeof(double)});
    factorise();
  });
}

void syevd_in_turn(benchmark::State& state) {
  const int n = static_cast<int>(state.range(0));
  double* values = rig().c + kEntries / 2;
  int size = 0;
  check(cusolverDnDsyevd_bufferSize(rig().solver.get(), CUSOLVER_EIG_MODE_VECTOR, kLower, n,
                                    rig().c, n, values, &size),
        "syevd");
  const Memory work = allocate(size * sizeof(double));
  measure_factorisation(state, [&] {
    for (Index k = 0; k < state.range(1); ++k) {
      check(cusolverDnDsyevd(rig().solver.get(), CUSOLVER_EIG_MODE_VECTOR, kLower, n,
                             rig().c + k * n * n, n, values, static_cast<double*>(work.get()), size,
                             rig().info),
            "syevd");
    }
  });
}

void syev_batched(benchmark::State& state) {
  const Index n = state.range(0);
  const Index count = state.range(1);
  double* values = rig().c + kEntries / 2;
  const auto params = create<Owned<cusolverDnParams_t, cusolverDnDestroyParams>>(
      "cusolverDnCreateParams", cusolverDnCreateParams);
  size_t device_bytes = 0;
  size_t host_bytes = 0;
  check(cusolverDnXsyevBatched_bufferSize(
            rig().solver.get(), params.get(), CUSOLVER_EIG_MODE_VECTOR, kLower, n, CUDA_R_64F,
            rig().c, n, CUDA_R_64F, values, CUDA_R_64F, &device_bytes, &host_bytes, count),
        "syevBatched");
  const Memory work = allocate(device_bytes);
  std::vector<char> host_work(host_bytes);
  measure_factorisation(state, [&] {
    check(cusolverDnXsyevBatched(rig().solver.get(), params.get(), CUSOLVER_EIG_MODE_VECTOR, kLower,
                                 n, CUDA_R_64F, rig().c, n, CUDA_R_64F, values, CUDA_R_64F,
                                 work.get(), device_bytes, host_work.data(), host_bytes, rig().info,
                                 count),
          "syevBatched");
  });
}

/// The device's list of `count` pointers, `stride` apart.
Memory list(double* first, Index stride, Index count) {
  std::vector<double*> pointers(count);
  for (Index k = 0; k < count; ++k) pointers[k] = first + k * stride;
  Memory memory = allocate(count * sizeof(double*));
  copy(memory.get(), pointers.data(), count * Index{sizeof(double*)});
  return memory;
}

void potrf_batched(benchmark::State& state) {
  const int n = static_cast<int>(state.range(0));
  const int count = static_cast<int>(state.range(1));
  const Memory pointers = list(rig().c, Index{n} * n, count);
  measure_factorisation(state, [&] {
    check(cusolverDnDpotrfBatched(rig().solver.get(), kLower, n,
                                  static_cast<double**>(pointers.get()), n, rig().info, count),
          "potrfBatched");
  });
}

/// range(1) triangular systems of order range(0), with range(2) right-hand sides each.
void trsm_batched(benchmark::State& state) {
  const Index n = state.range(0);
  const Index count = state.range(1);
  const Index sides = state.range(2);
  rig().make_grams(n, count);
  const Memory factors = list(rig().b, n * n, count);
  const Memory unknowns = list(rig().c, n * sides, count);
  measure(state, static_cast<double>(count), [&] {
    copy(rig().c, rig().a, n * sides * count * Index{sizeof(double)});
    check(cublasDtrsmBatched_64(rig().blas.get(), CUBLAS_SIDE_LEFT, kLower, CUBLAS_OP_T,
                                CUBLAS_DIAG_NON_UNIT, n, sides, &kOne,
                                static_cast<double**>(factors.get()), n,
                                static_cast<double**>(unknowns.get()), n, count),
          "trsmBatched");
  });
}

using Cases = std::vector<std::vector<Index>>;

bool add(const char* name, void (*function)(benchmark::State&), const Cases& cases) {
  auto* entry = benchmark::RegisterBenchmark(name, function);
  entry->UseRealTime()->MinTime(0.03)->Unit(benchmark::kMillisecond);
  for (const auto& arguments : cases) entry->Args(arguments);
  return true;
}

bool add_all() {
  constexpr Index kRows = 131072;
  const Cases splits{{32, 11}, {128, 11}, {500, 11}, {1000, 6}, {2000, 6}};
  add("device_copy", device_copy, {});
  add("upload_pageable", upload_pageable, {});
  add("upload_pinned", upload_pinned, {});
  add("gemm", gemm<false>, {{8192, 8192, 8192, 1}});
  for (const Index models : {12, 132, 528}) {
    add("predictions", gemm<true>, {{kRows, models, 256, 1}});
    for (const Index slabs : {1, 16, 64, 128})
      add("gradients", gemm<false>, {{256, models, kRows, slabs}});
  }
  for (const Index n : {128, 256, 257, 502, 1024, 2048}) {
    const Index rows = std::min(kRows, kEntries / n);
    add("gram_by_syrk", gram_by_syrk, {{n, rows}});
    for (const Index slabs : {1, 8, 32}) add("gram_by_gemm", gram_by_gemm, {{n, rows, slabs}});
  }
  add("syevd_in_turn", syevd_in_turn, splits);
  add("syev_batched", syev_batched, splits);
  add("potrf_batched", potrf_batched, splits);
  add("potrf_batched", potrf_batched, {{32, 1100}, {128, 1100}, {257, 48}, {500, 256}, {1000, 64}});
  return add("trsm_batched", trsm_batched, {{257, 12, 1}, {257, 48, 11}, {500, 256, 2}});
}

[[maybe_unused]] const bool kAdded = add_all();

}  // namespace
}  // namespace glmsweep::detail::gpu
