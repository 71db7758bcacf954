#include "kernels/cpu/simd_team.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "kernels/cpu/workers.hpp"

#ifdef GLMSWEEP_HAS_LIBMVEC
// glibc declares its vector exp and log only under -ffast-math, which would break the rest.
// NOLINTBEGIN(readability-redundant-declaration)
extern "C" {
#pragma omp declare simd notinbranch
double exp(double) noexcept;
#pragma omp declare simd notinbranch
double log(double) noexcept;
#pragma omp declare simd notinbranch
float expf(float) noexcept;
#pragma omp declare simd notinbranch
float logf(float) noexcept;
}
// NOLINTEND(readability-redundant-declaration)
#endif

namespace glmsweep::detail {
namespace {

/// The columns that project() and accumulate() take together.
constexpr Index kSide = 4;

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
#pragma omp simd reduction(max : largest)
    for (Index i = 0; i < n; ++i) largest = greater<double>(largest, f(i));
    return largest;
  }

  template <class F>
  void for_each(Entries all, F f) {
    for (Index c = 0; c < all.columns; ++c) {
      if (all.has_column(c)) for_each(all.rows, [&](Index i) { f(i, c); });
    }
  }

  template <class F>
  double sum(Entries all, F f) {
    double total = 0;
    for (Index c = 0; c < all.columns; ++c) {
      if (all.has_column(c)) total += sum(all.rows, [&](Index i) { return f(i, c); });
    }
    return total;
  }

  template <class F>
  Triple sum3(Entries all, F f) {
    Triple total{0, 0, 0};
    for (Index c = 0; c < all.columns; ++c) {
      if (!all.has_column(c)) continue;
      const Triple own = sum3(all.rows, [&](Index i) { return f(i, c); });
      total = {total.first + own.first, total.second + own.second, total.third + own.third};
    }
    return total;
  }

  template <class F>
  double max(Entries all, F f) {
    double largest = 0;
    for (Index c = 0; c < all.columns; ++c) {
      if (all.has_column(c))
        largest = greater(largest, max(all.rows, [&](Index i) { return f(i, c); }));
    }
    return largest;
  }

  template <class T, class Step>
  void fold_rows(Index rows, Index columns, T* values, Step step) {
    for (Index c = 0; c < columns; ++c) {
      const auto own = step(c);
      for_each(rows, [&](Index i) { values[i] = own(values[i], i); });
    }
  }

  template <class Term, class Use>
  void sum_columns(Index rows, Index columns, Term term, Use use) {
    for (Index c = 0; c < columns; ++c) {
      const auto own = term(c);
      decltype(own(0)) total = 0;
#pragma omp simd reduction(+ : total)
      for (Index i = 0; i < rows; ++i) total += own(i);
      use(c, total);
    }
  }

  template <class T, class Line, class Use>
  void gather_sums(Index count, Line line, Matrix<T> in, Index first, Use use) {
    const Index vectors = ceil_div(in.rows, kLanes<T>);
    if (vectors == 1) return gather_vectors<1>(count, line, in, first, use);
    if (vectors == 2) return gather_vectors<2>(count, line, in, first, use);
    if (vectors == 3) return gather_vectors<3>(count, line, in, first, use);
    gather_vectors<4>(count, line, in, first, use);
  }

  /// A line's sums stay in registers. Its entries take turns between sets of them, so that an
  /// addition need not wait for the one before.
  template <Index kVectors, class T, class Line, class Use>
  void gather_vectors(Index count, Line line, Matrix<T> in, Index first, Use use) {
    using Vector [[gnu::vector_size(32)]] = T;
    constexpr Index kSets = kVectors == 1 ? 4 : 2;
    for (Index k = 0; k < count; ++k) {
      const SparseLine<T> own = line(k);
      Vector sums[kSets][kVectors] = {};
      const auto add = [&](Vector* set, Index e) {
        const T* lanes = in.column(own.indices[e] - first);
#pragma GCC unroll 4
        for (Index v = 0; v < kVectors; ++v) {
          Vector vector;
          std::memcpy(&vector, lanes + v * kLanes<T>, sizeof(Vector));
          set[v] += own.values[e] * vector;
        }
      };
      Index e = 0;
      for (; e + kSets <= own.count; e += kSets) {
#pragma GCC unroll 4
        for (Index set = 0; set < kSets; ++set) add(sums[set], e + set);
      }
      for (; e < own.count; ++e) add(sums[0], e);
      T totals[kVectors * kLanes<T>];
#pragma GCC unroll 4
      for (Index v = 0; v < kVectors; ++v) {
        Vector total = sums[0][v] + sums[1][v];
        if constexpr (kSets == 4) total += sums[2][v] + sums[3][v];
        std::memcpy(totals + v * kLanes<T>, &total, sizeof(Vector));
      }
      use(k, [&](auto f) {
        for (Index lane = 0; lane < in.rows; ++lane) f(lane, totals[lane]);
      });
    }
  }

  template <class Columns>
  void project(Index count, Columns column, const double* in, double* out) {
    // A reduction clause would keep the sums in memory.
    using Quad = double __attribute__((vector_size(kSide * sizeof(double))));
    Index c = 0;
    for (; c + kSide <= count; c += kSide) {
      const Index height = column(c + kSide - 1).height;
      const double* data[] = {column(c).data, column(c + 1).data, column(c + 2).data,
                              column(c + 3).data};
      Quad sums[kSide] = {};
      Index i = 0;
      for (; i + kSide <= height; i += kSide) {
        Quad left;
        Quad right;
        std::memcpy(&right, in + i, sizeof(Quad));
        for (Index k = 0; k < kSide; ++k) {
          std::memcpy(&left, data[k] + i, sizeof(Quad));
          sums[k] += left * right;
        }
      }
      for (Index k = 0; k < kSide; ++k) {
        double total = (sums[k][0] + sums[k][1]) + (sums[k][2] + sums[k][3]);
        for (Index rest = i; rest < height; ++rest) total += data[k][rest] * in[rest];
        out[c + k] = total;
      }
    }
    for (; c < count; ++c) {
      const Column own = column(c);
      out[c] = sum(own.height, [&](Index i) { return own.data[i] * in[i]; });
    }
  }

  template <class Columns>
  void accumulate(Index count, Columns column, const double* weights, double* out) {
    Index c = 0;
    for (; c + 4 <= count; c += 4) {
      const double* data[] = {column(c).data, column(c + 1).data, column(c + 2).data,
                              column(c + 3).data};
      const double w[] = {weights[c], weights[c + 1], weights[c + 2], weights[c + 3]};
      for_each(column(c + 3).height, [&](Index i) {
        out[i] += (w[0] * data[0][i] + w[1] * data[1][i]) + (w[2] * data[2][i] + w[3] * data[3][i]);
      });
    }
    for (; c < count; ++c) {
      const Column own = column(c);
      const double weight = weights[c];
      for_each(own.height, [&](Index i) { out[i] += weight * own.data[i]; });
    }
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

template <class K>
void run_widest(const K& kernel, Index begin, Index end) {
#ifdef __x86_64__
  if (widest_simd() == Simd::avx512) return run_avx512(kernel, begin, end);
  if (widest_simd() == Simd::avx2) return run_avx2(kernel, begin, end);
#endif
  run(kernel, begin, end);
}

/// For a kernel that is compiled for the baseline only. Large matrices are cut into ranges of
/// columns, by their shape and the number of workers alone, and idle workers take some of those.
class MatrixTeam : public SimdTeam {
 public:
  template <class F>
  void vectorised(F f) {
    run_widest([=](SimdTeam& team, Index) { f(team); }, 0, 1);
  }

  template <class Columns>
  void combine(Index count, Columns column, const double* weights, double* out, Index n) {
    add_up(count, {out, n, 1, n}, [=](SimdTeam& team, Index begin, Index end, Mat sum) {
      const auto later = [&](Index c) { return column(begin + c); };
      team.accumulate(end - begin, later, weights + begin, sum.data);
    });
  }

  /// A few columns at a time, so that they are read from memory once.
  template <class Columns>
  void project_and_combine(Index count, Columns column, Mat in, Mat weights, Mat out) {
    add_up(count, out, [=](SimdTeam& team, Index begin, Index end, Mat sums) {
      for (Index first = begin; first < end; first += kSide) {
        const auto later = [&](Index c) { return column(first + c); };
        const Index some = lesser(kSide, end - first);
        for (Index k = 0; k < in.cols; ++k) {
          team.project(some, later, in.column(k), weights.column(k) + first);
          team.accumulate(some, later, weights.column(k) + first, sums.column(k));
        }
      }
    });
  }

 private:
  static Index parts_for(Index rows, Index columns) {
    // Handing over a part takes microseconds, under a lock that all workers share.
    constexpr Index kMinPart = 1 << 16;
    constexpr Index kMaxParts = 8;
    return std::clamp<Index>(rows * columns / kMinPart, 1,
                             std::clamp<Index>(workers_at_work(), 1, kMaxParts));
  }

  /// Calls work(team, part, begin, end).
  template <class Work>
  static void in_parts(Index columns, Index parts, Work work) {
    const auto own = [=](SimdTeam& team, Index part) {
      work(team, part, columns * part / parts, columns * (part + 1) / parts);
    };
    if (parts == 1) return run_widest(own, 0, 1);
    share_with_idle_workers(parts, [&](Index part) { run_widest(own, part, part + 1); });
  }

  /// out = the sum of what add(team, begin, end, sum) adds for ranges of the columns.
  template <class Add>
  void add_up(Index columns, Mat out, Add add) {
    const Index parts = parts_for(out.rows, columns);
    sums_.resize((parts - 1) * out.rows * out.cols);
    const Mats sums{{sums_.data(), out.rows, out.cols, out.rows}, parts - 1, out.rows * out.cols};
    in_parts(columns, parts, [=](SimdTeam& team, Index part, Index begin, Index end) {
      const Mat sum = part == 0 ? out : sums[part - 1];
      for (Index k = 0; k < sum.cols; ++k) std::fill_n(sum.column(k), sum.rows, 0);
      add(team, begin, end, sum);
    });
    for (Index part = 0; part < sums.count; ++part) {
      for (Index k = 0; k < out.cols; ++k) {
        for_each(out.rows, [&](Index i) { out(i, k) += sums[part](i, k); });
      }
    }
  }

  std::vector<double> sums_;
};

}  // namespace

void run_items(const Kernel& kernel, Index begin, Index end) {
  std::visit(
      [&]<class K>(const K& chosen) {
        if constexpr (requires { K::kIsMostlyScalar; }) {
          MatrixTeam team;
          for (Index item = begin; item < end; ++item) chosen(team, item);
        } else {
          run_widest(chosen, begin, end);
        }
      },
      kernel);
}

const char* simd_name() {
  const Simd simd = widest_simd();
  return simd == Simd::avx512 ? "AVX-512" : simd == Simd::avx2 ? "AVX2" : "baseline";
}

}  // namespace glmsweep::detail
