// Device memory on the default stream, for the emulator's tests.
#pragma once

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <vector>

namespace glmsweep::emulator {

template <class T = double>
class DeviceArray {
 public:
  static DeviceArray uninitialised(std::size_t size) { return DeviceArray(nullptr, size); }
  explicit DeviceArray(const std::vector<T>& values) : DeviceArray(values.data(), values.size()) {}
  ~DeviceArray() { cudaFree(data_); }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;

  T* data() const { return data_; }

  std::vector<T> download() const {
    std::vector<T> values(size_);
    EXPECT_EQ(cudaMemcpyAsync(values.data(), data_, bytes(), cudaMemcpyDeviceToHost), cudaSuccess);
    EXPECT_EQ(cudaStreamSynchronize(nullptr), cudaSuccess);
    return values;
  }

 private:
  DeviceArray(const T* values, std::size_t size) : size_(size) {
    EXPECT_EQ(cudaMalloc(&data_, bytes()), cudaSuccess);
    if (values == nullptr) return;
    EXPECT_EQ(cudaMemcpyAsync(data_, values, bytes(), cudaMemcpyHostToDevice), cudaSuccess);
  }

  std::size_t bytes() const { return size_ * sizeof(T); }

  T* data_ = nullptr;
  std::size_t size_;
};

using Values = std::vector<double>;
using Doubles = DeviceArray<double>;

inline void expect_near(const Values& actual, const Values& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_NEAR(actual[i], expected[i], 1e-13) << i;
}

}  // namespace glmsweep::emulator
