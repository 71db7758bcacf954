// The team of kernels/kernel.hpp as a CUDA block of whole warps.
#pragma once

#include "kernels/kernel.hpp"

namespace glmsweep::detail::gpu {

inline constexpr int kWarp = 32;
inline constexpr int kMaxThreads = 256;

class BlockTeam {
 public:
  /// Shared memory for three partial results from each warp.
  static constexpr int kScratch = 3 * kMaxThreads / kWarp;

  __device__ explicit BlockTeam(double* scratch) : scratch_(scratch) {}

  template <class F>
  __device__ void for_each(Index n, F f) {
    for (Index i = threadIdx.x; i < n; i += blockDim.x) f(i);
    __syncthreads();
  }

  template <class F>
  __device__ double sum(Index n, F f) {
    double total[1] = {0};
    for (Index i = threadIdx.x; i < n; i += blockDim.x) total[0] += f(i);
    reduce(total, Add{});
    return total[0];
  }

  template <class F>
  __device__ Triple sum3(Index n, F f) {
    double total[3] = {0, 0, 0};
    for (Index i = threadIdx.x; i < n; i += blockDim.x) {
      const Triple term = f(i);
      total[0] += term.first;
      total[1] += term.second;
      total[2] += term.third;
    }
    reduce(total, Add{});
    return {total[0], total[1], total[2]};
  }

  template <class F>
  __device__ double max(Index n, F f) {
    double largest[1] = {0};
    for (Index i = threadIdx.x; i < n; i += blockDim.x) largest[0] = Larger{}(largest[0], f(i));
    reduce(largest, Larger{});
    return largest[0];
  }

  template <class T, class Step>
  __device__ void fold_rows(Index rows, Index columns, T* values, Step step) {
    for_each(rows, [&](Index i) {
      T value = values[i];
      for (Index c = 0; c < columns; ++c) value = step(c)(value, i);
      values[i] = value;
    });
  }

  /// In these three, a warp takes a column.
  template <class Term, class Use>
  __device__ void sum_columns(Index rows, Index columns, Term term, Use use) {
    for (Index c = threadIdx.x / kWarp; c < columns; c += blockDim.x / kWarp) {
      const auto own = term(c);
      decltype(own(0)) part = 0;
      for (Index i = threadIdx.x % kWarp; i < rows; i += kWarp) part += own(i);
      const double total = reduce_warp(part, Add{});
      if (threadIdx.x % kWarp == 0) use(c, static_cast<decltype(part)>(total));
    }
    __syncthreads();
  }

  template <class F>
  __device__ void for_each_entry(Index rows, Index columns, F f) {
    for (Index c = threadIdx.x / kWarp; c < columns; c += blockDim.x / kWarp) {
      for (Index i = threadIdx.x % kWarp; i < rows; i += kWarp) f(i, c);
    }
    __syncthreads();
  }

  template <class Columns>
  __device__ void project(Index count, Columns column, const double* in, double* out) {
    for (Index c = threadIdx.x / kWarp; c < count; c += blockDim.x / kWarp) {
      const Column own = column(c);
      double dot = 0;
      for (Index i = threadIdx.x % kWarp; i < own.height; i += kWarp) dot += own.data[i] * in[i];
      dot = reduce_warp(dot, Add{});
      if (threadIdx.x % kWarp == 0) out[c] = dot;
    }
    __syncthreads();
  }

  template <class Columns>
  __device__ void combine(Index count, Columns column, const double* weights, double* out,
                          Index n) {
    for_each(n, [&](Index i) {
      double total = 0;
      for (Index c = 0; c < count; ++c) {
        const Column own = column(c);
        if (i < own.height) total += weights[c] * own.data[i];
      }
      out[i] = total;
    });
  }

  template <class Columns>
  __device__ void project_and_combine(Index count, Columns column, Mat in, Mat weights, Mat out) {
    for (Index k = 0; k < in.cols; ++k) {
      project(count, column, in.column(k), weights.column(k));
      combine(count, column, weights.column(k), out.column(k), out.rows);
    }
  }

  template <class F>
  __device__ void vectorised(F f) {
    f(*this);
  }

  template <class F>
  __device__ void once(F f) {
    __syncthreads();
    if (threadIdx.x == 0) f();
    __syncthreads();
  }

 private:
  struct Add {
    __device__ double operator()(double a, double b) const { return a + b; }
  };
  struct Larger {
    __device__ double operator()(double a, double b) const { return greater(a, b); }
  };

  /// The result is in the warp's first thread.
  template <class Merge>
  __device__ static double reduce_warp(double value, Merge merge) {
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
      value = merge(value, __shfl_down_sync(~0U, value, distance));
    }
    return value;
  }

  /// Leaves the same bits in every thread, so that branches on the result stay uniform.
  template <int kCount, class Merge>
  __device__ void reduce(double (&values)[kCount], Merge merge) {
    for (int k = 0; k < kCount; ++k) {
      values[k] = reduce_warp(values[k], merge);
      if (threadIdx.x % kWarp == 0) scratch_[threadIdx.x / kWarp * kCount + k] = values[k];
    }
    __syncthreads();
    for (int k = 0; k < kCount; ++k) {
      values[k] = scratch_[k];
      for (unsigned warp = 1; warp < blockDim.x / kWarp; ++warp) {
        values[k] = merge(values[k], scratch_[warp * kCount + k]);
      }
    }
    __syncthreads();
  }

  double* scratch_;
};

}  // namespace glmsweep::detail::gpu
