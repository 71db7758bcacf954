// Matrices that the host can read, with their linear algebra done by the back end.
#pragma once

#include <span>
#include <vector>

#include "kernels/buffer.hpp"

namespace glmsweep::detail::inference {

/// Column-major, with no gaps. Either size may be 0.
struct HostMatrix {
  HostMatrix() = default;
  /// All entries are 0.
  HostMatrix(Index height, Index width) : rows(height), cols(width), values(height * width) {}
  explicit HostMatrix(const Matrices& on_device)
      : rows(on_device.view().rows), cols(on_device.view().cols), values(on_device.download()) {}

  double& operator()(Index i, Index j) { return values[i + j * rows]; }
  double operator()(Index i, Index j) const { return values[i + j * rows]; }
  std::span<double> column(Index j) { return std::span(values).subspan(j * rows, rows); }
  std::span<const double> column(Index j) const {
    return std::span(values).subspan(j * rows, rows);
  }

  HostMatrix block(Index i, Index j, Index height, Index width) const;
  /// Overwrites the block that starts at (i, j) with `multiple` times `part`.
  void set_block(Index i, Index j, const HostMatrix& part, double multiple = 1);
  Matrices upload(Backend& backend) const { return {backend, rows, cols, values}; }

  Index rows = 0;
  Index cols = 0;
  std::vector<double> values;
};

/// op(A) B
HostMatrix times(Backend& backend, Op op, const HostMatrix& a, const HostMatrix& b);

/// The Euclidean norm, with no overflow in the squares.
double norm_of(std::span<const double> values);

/// Of a symmetric matrix, of which only the lower triangle is read.
struct Eigensystem {
  Eigensystem(Backend& backend, const HostMatrix& symmetric);

  /// They ascend.
  std::vector<double> values;
  HostMatrix vectors;
};

}  // namespace glmsweep::detail::inference
