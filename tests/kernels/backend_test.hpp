// A fixture with an open back end.
#pragma once

#include <optional>
#include <random>
#include <vector>

#include "host/data/residency.hpp"
#include "tests/support/device_test.hpp"
#include "tests/support/host_matrix.hpp"

namespace glmsweep::detail {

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
