// What a Dataset keeps between sweeps: the back ends that it has used, and x on each.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "glmsweep/dataset.hpp"
#include "kernels/buffer.hpp"

namespace glmsweep::detail {

/// A GPU's ordinal, or this.
inline constexpr int kCpu = -1;

class Residency {
 public:
  static Residency& of(const Dataset& data) { return *data.residency_; }

  /// Held for the whole of a sweep.
  std::mutex& mutex() { return mutex_; }

  bool is_open(int device) const { return devices_.contains(device); }
  /// Starts the device if need be.
  Backend& open(int device);
  /// x, in its own type and layout, where the open and entered device can read it.
  const void* place(int device, const MatrixView& x);

 private:
  struct OnDevice {
    std::unique_ptr<Backend> backend;
    Buffer<char> x;
  };

  std::mutex mutex_;
  std::map<int, OnDevice> devices_;
};

}  // namespace glmsweep::detail
