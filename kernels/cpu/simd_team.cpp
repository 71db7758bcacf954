#include "kernels/cpu/simd_team.hpp"

#ifdef GLMSWEEP_HAS_LIBMVEC
// glibc declares its vector exp and log only under -ffast-math, which would break the rest.
// NOLINTBEGIN(readability-redundant-declaration)
extern "C" {
#pragma omp declare simd notinbranch
double exp(double) noexcept;
#pragma omp declare simd notinbranch
double log(double) noexcept;
}
// NOLINTEND(readability-redundant-declaration)
#endif

namespace glmsweep::detail {
namespace {

struct SimdTeam {
  template <class F>
  void for_each(Index n, F f) {
#pragma omp simd
    for (Index i = 0; i < n; ++i) f(i);
  }

  template <class F>
  double sum(Index n, F f) {
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (Index i = 0; i < n; ++i) total += f(i);
    return total;
  }

  template <class F>
  Triple sum3(Index n, F f) {
    double first = 0;
    double second = 0;
    double third = 0;
#pragma omp simd reduction(+ : first, second, third)
    for (Index i = 0; i < n; ++i) {
      const Triple term = f(i);
      first += term.first;
      second += term.second;
      third += term.third;
    }
    return {first, second, third};
  }

  template <class F>
  double max(Index n, F f) {
    double largest = 0;
    for (Index i = 0; i < n; ++i) largest = greater<double>(largest, f(i));
    return largest;
  }

  template <class F>
  void once(F f) {
    f();
  }
};

// The kernel is copied, so that the compiler knows that its stores leave the arguments alone.
template <class K>
void run(K kernel, Index begin, Index end) {
  SimdTeam team;
  for (Index item = begin; item < end; ++item) kernel(team, item);
}

enum class Simd { baseline, avx2, avx512 };

#ifdef __x86_64__
// `flatten` inlines the whole kernel, which compiles it for the function's own target.
template <class K>
[[gnu::flatten, gnu::target("avx2,fma")]] void run_avx2(const K& kernel, Index begin, Index end) {
  run(kernel, begin, end);
}

template <class K>
[[gnu::flatten, gnu::target("avx512f,avx512dq,avx512vl,fma")]] void run_avx512(const K& kernel,
                                                                               Index begin,
                                                                               Index end) {
  run(kernel, begin, end);
}
#endif

Simd widest_simd() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) return Simd::avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return Simd::avx2;
#endif
  return Simd::baseline;
}

}  // namespace

void run_items(const Kernel& kernel, Index begin, Index end) {
  std::visit(
      [&](const auto& chosen) {
#ifdef __x86_64__
        if (widest_simd() == Simd::avx512) return run_avx512(chosen, begin, end);
        if (widest_simd() == Simd::avx2) return run_avx2(chosen, begin, end);
#endif
        run(chosen, begin, end);
      },
      kernel);
}

const char* simd_name() {
  const Simd simd = widest_simd();
  return simd == Simd::avx512 ? "AVX-512" : simd == Simd::avx2 ? "AVX2" : "baseline";
}

}  // namespace glmsweep::detail
