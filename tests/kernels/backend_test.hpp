// A fixture with an open back end, and small host matrices to compare its results with.
#pragma once

#include <optional>
#include <random>
#include <vector>

#include "host/data/residency.hpp"
#include "tests/support/device_test.hpp"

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

class BackendTest : public test::DeviceTest {
 protected:
  void SetUp() override;

  Backend& backend() { return *backend_; }
  HostMatrix random(Index rows, Index cols);
  /// Matrices of one shape on the device, with NaN between their columns if `padding` is not 0.
  template <class T = double>
  Batch<T> place(const std::vector<HostMatrix>& matrices, Index padding = 3);
  template <class T>
  HostMatrix fetch(Matrix<T> matrix);

  Residency residency;
  int ordinal = kCpu;

 private:
  Backend* backend_ = nullptr;
  std::optional<BackendScope> scope_;
  std::vector<Buffer<std::byte>> buffers_;
  std::mt19937_64 random_{7};
};

}  // namespace glmsweep::detail
