// Views of a back end's memory. Only kernels dereference them; host code slices them.
#pragma once

#include <cstdint>

#include "kernels/portable.hpp"

namespace glmsweep::detail {

/// Column-major: entry (i, j) is data[i + j * ld].
template <class T>
struct Matrix {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index ld = 1;

  GLMSWEEP_DEVICE T& operator()(Index i, Index j) const { return data[i + j * ld]; }
  GLMSWEEP_ANYWHERE T* column(Index j) const { return data + j * ld; }

  GLMSWEEP_ANYWHERE Matrix block(Index i, Index j, Index height, Index width) const {
    return {data + i + j * ld, height, width, ld};
  }
  GLMSWEEP_ANYWHERE Matrix top(Index height) const { return block(0, 0, height, cols); }
  GLMSWEEP_ANYWHERE Matrix columns(Index first, Index count) const {
    return block(0, first, rows, count);
  }
};

/// `count` matrices of one shape, `stride` entries apart.
template <class T>
struct Batch {
  Matrix<T> first;
  Index count = 1;
  Index stride = 0;

  GLMSWEEP_ANYWHERE Matrix<T> operator[](Index k) const {
    return {first.data + k * stride, first.rows, first.cols, first.ld};
  }
  GLMSWEEP_ANYWHERE Batch slice(Index begin, Index length) const {
    return {(*this)[begin], length, stride};
  }
  GLMSWEEP_ANYWHERE Batch block(Index i, Index j, Index height, Index width) const {
    return {first.block(i, j, height, width), count, stride};
  }
};

using Mat = Matrix<double>;
using Mats = Batch<double>;
using Mat32 = Matrix<float>;
using Mats32 = Batch<float>;

/// The leading entries of a column. Any later ones that are read are 0.
struct Column {
  const double* data;
  Index height;
};

/// Some stored entries of a row or column of a sparse matrix. Their indices ascend.
template <class T>
struct SparseLine {
  const std::int32_t* indices;
  const T* values;
  Index count;
};

/// A team's gather_sums() reads columns of up to kMaxLanes numbers, in whole vectors of kLanes.
template <class T>
inline constexpr Index kLanes = 32 / sizeof(T);
template <class T>
inline constexpr Index kMaxLanes = 4 * kLanes<T>;

/// The places (i, c) of a matrix, as the range of a team's loop.
struct Entries {
  Index rows;
  Index columns;
  /// If it is not null, the loop takes just the columns whose share is above 0.
  const double* shares = nullptr;

  GLMSWEEP_DEVICE bool has_column(Index c) const { return shares == nullptr || shares[c] > 0; }
};

/// The columns of `matrix` as consecutive groups of `width`.
inline Mats column_groups(const Mat& matrix, Index width) {
  return {matrix.columns(0, width), matrix.cols / width, matrix.ld * width};
}

}  // namespace glmsweep::detail
