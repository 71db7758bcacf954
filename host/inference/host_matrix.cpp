#include "host/inference/host_matrix.hpp"

#include <algorithm>
#include <cmath>

namespace glmsweep::detail::inference {

HostMatrix HostMatrix::block(Index i, Index j, Index height, Index width) const {
  HostMatrix part(height, width);
  for (Index c = 0; c < width; ++c)
    std::ranges::copy(column(j + c).subspan(i, height), part.column(c).begin());
  return part;
}

void HostMatrix::set_block(Index i, Index j, const HostMatrix& part, double multiple) {
  for (Index c = 0; c < part.cols; ++c) {
    for (Index r = 0; r < part.rows; ++r) (*this)(i + r, j + c) = multiple * part(r, c);
  }
}

HostMatrix times(Backend& backend, Op op, const HostMatrix& a, const HostMatrix& b) {
  if (a.values.empty() || b.values.empty()) return {op == Op::plain ? a.rows : a.cols, b.cols};
  const Matrices left = a.upload(backend);
  const Matrices right = b.upload(backend);
  return HostMatrix(product(backend, op, left.all(), Op::plain, right.all()));
}

double norm_of(std::span<const double> values) {
  double norm = 0;
  for (const double value : values) norm = std::hypot(norm, value);
  return norm;
}

Eigensystem::Eigensystem(Backend& backend, const HostMatrix& symmetric) {
  if (symmetric.rows == 0) return;
  const Matrices matrix = symmetric.upload(backend);
  const Buffer<double> spectrum(backend, symmetric.rows);
  backend.eigen(matrix.all(), spectrum.data());
  values = spectrum.download();
  vectors = HostMatrix(matrix);
}

}  // namespace glmsweep::detail::inference
