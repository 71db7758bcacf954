// The team of kernels/kernel.hpp as CUDA blocks of whole warps.
#pragma once

#include "kernels/cuda/team_members.cuh"

namespace glmsweep::detail::gpu {

/// The doubles of shared memory that a team needs, for the partial results of each warp.
inline constexpr int kTeamScratch = kMaxReduced * kMaxThreads / kWarp;

/// `Members` is OneBlock or SomeBlocks.
template <class Members>
class BlockTeam {
 public:
  __device__ BlockTeam(Members members, double* scratch) : members_(members), scratch_(scratch) {}

  template <class Range, class F>
  __device__ void for_each(Range range, F f) {
    visit(range, f);
    members_.sync();
  }

  template <class Range, class F>
  __device__ double sum(Range range, F f) {
    double total[1] = {0};
    visit(range, [&](auto... place) { total[0] += f(place...); });
    reduce(total, Add{});
    return total[0];
  }

  template <class Range, class F>
  __device__ Triple sum3(Range range, F f) {
    double total[3] = {0, 0, 0};
    visit(range, [&](auto... place) {
      const Triple term = f(place...);
      total[0] += term.first;
      total[1] += term.second;
      total[2] += term.third;
    });
    reduce(total, Add{});
    return {total[0], total[1], total[2]};
  }

  template <class Range, class F>
  __device__ double max(Range range, F f) {
    double largest[1] = {0};
    visit(range, [&](auto... place) { largest[0] = Larger{}(largest[0], f(place...)); });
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

  /// A warp takes a column.
  template <class Term, class Use>
  __device__ void sum_columns(Index rows, Index columns, Term term, Use use) {
    for (Index c = members_.index() / kWarp; c < columns; c += members_.count() / kWarp) {
      const auto own = term(c);
      decltype(own(0)) part = 0;
      for (Index i = threadIdx.x % kWarp; i < rows; i += kWarp) part += own(i);
      const double total = reduce_warp(part, Add{});
      if (threadIdx.x % kWarp == 0) use(c, static_cast<decltype(part)>(total));
    }
    members_.sync();
  }

  /// A thread takes one lane of a line, so neighbouring threads read neighbouring numbers.
  template <class T, class Line, class Use>
  __device__ void gather_sums(Index count, Line line, Matrix<T> in, Index first, Use use) {
    for_each(Entries{in.rows, count}, [&](Index lane, Index k) {
      const SparseLine<T> own = line(k);
      T sum = 0;
      for (Index e = 0; e < own.count; ++e) sum += own.values[e] * in(lane, own.indices[e] - first);
      use(k, [&](auto f) { f(lane, sum); });
    });
  }

  template <class Columns>
  __device__ void project(Index count, Columns column, const double* in, double* out) {
    for (Index c = members_.index() / kWarp; c < count; c += members_.count() / kWarp) {
      const Column own = column(c);
      double dot = 0;
      for (Index i = threadIdx.x % kWarp; i < own.height; i += kWarp) dot += own.data[i] * in[i];
      dot = reduce_warp(dot, Add{});
      if (threadIdx.x % kWarp == 0) out[c] = dot;
    }
    members_.sync();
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
    members_.sync();
    if (members_.index() == 0) f();
    members_.sync();
  }

 private:
  struct Add {
    __device__ double operator()(double a, double b) const { return a + b; }
  };
  struct Larger {
    __device__ double operator()(double a, double b) const { return greater(a, b); }
  };

  /// These two call f for this thread's share of a range.
  template <class F>
  __device__ void visit(Index n, F f) const {
    for (Index i = members_.index(); i < n; i += members_.count()) f(i);
  }

  /// The entries are dealt out as one list, column after column, with no division in the loop.
  template <class F>
  __device__ void visit(Entries all, F f) const {
    if (all.rows == 0) return;
    // Any height above the number of threads gives the same quotients, and this one has 32 bits.
    const auto height = static_cast<unsigned>(lesser<Index>(all.rows, members_.count() + 1));
    const unsigned down = members_.count() % height;
    const unsigned across = members_.count() / height;
    for (Index i = members_.index() % height, c = members_.index() / height; c < all.columns;) {
      if (all.has_column(c)) f(i, c);
      const bool wraps = i + down >= all.rows;
      i += down - (wraps ? all.rows : 0);
      c += across + (wraps ? 1 : 0);
    }
  }

  /// The result is in the warp's first thread.
  template <class Merge>
  __device__ static double reduce_warp(double value, Merge merge) {
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
      value = merge(value, __shfl_down_sync(~0U, value, distance));
    }
    return value;
  }

  template <int kCount, class Merge>
  __device__ void reduce_block(double (&values)[kCount], Merge merge) {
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

  /// Leaves the same bits in every thread, so that branches on the result stay uniform.
  template <int kCount, class Merge>
  __device__ void reduce(double (&values)[kCount], Merge merge) {
    reduce_block(values, merge);
    if (members_.exchange(values, merge)) reduce_block(values, merge);
  }

  Members members_;
  double* scratch_;
};

}  // namespace glmsweep::detail::gpu
