// A column-major matrix with plain loops, to check a back end's results against.
#pragma once

#include <vector>

#include "glmsweep/api.hpp"

namespace glmsweep::detail {

struct HostMatrix {
  Index rows = 0;
  Index cols = 0;
  std::vector<double> values = std::vector<double>(rows * cols);

  double& operator()(Index i, Index j) { return values[i + j * rows]; }
  double operator()(Index i, Index j) const { return values[i + j * rows]; }

  HostMatrix transposed() const;
  HostMatrix lower() const;
  HostMatrix operator*(const HostMatrix& other) const;
};

/// The largest difference of two matrices of one shape. It is NaN if any difference is.
double distance(const HostMatrix& a, const HostMatrix& b);

}  // namespace glmsweep::detail
