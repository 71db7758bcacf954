#include "tests/support/host_matrix.hpp"

#include <algorithm>
#include <cmath>

namespace glmsweep::detail {

HostMatrix HostMatrix::transposed() const {
  HostMatrix out{cols, rows};
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) out(j, i) = (*this)(i, j);
  }
  return out;
}

HostMatrix HostMatrix::lower() const {
  HostMatrix out{rows, cols};
  for (Index j = 0; j < cols; ++j) {
    for (Index i = j; i < rows; ++i) out(i, j) = (*this)(i, j);
  }
  return out;
}

HostMatrix HostMatrix::operator*(const HostMatrix& other) const {
  HostMatrix out{rows, other.cols};
  for (Index j = 0; j < other.cols; ++j) {
    for (Index k = 0; k < cols; ++k) {
      for (Index i = 0; i < rows; ++i) out(i, j) += (*this)(i, k) * other(k, j);
    }
  }
  return out;
}

double distance(const HostMatrix& a, const HostMatrix& b) {
  double largest = 0;
  for (size_t k = 0; k < a.values.size(); ++k) {
    const double difference = std::abs(a.values[k] - b.values.at(k));
    if (std::isnan(difference)) return difference;
    largest = std::max(largest, difference);
  }
  return largest;
}

}  // namespace glmsweep::detail
