// What a Dataset keeps between sweeps: the back ends that it has used, and x on each.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "glmsweep/dataset.hpp"
#include "host/data/placement.hpp"

namespace glmsweep::detail {

/// A GPU's ordinal, or this.
inline constexpr int kCpu = -1;

class Residency {
 public:
  static Residency& of(const Dataset& data) { return *data.residency_; }

  /// Held for the whole of a sweep.
  std::mutex& mutex() { return mutex_; }

  bool is_open(int device) const { return devices_.contains(device); }
  /// The highest that is open, or kCpu.
  int last_gpu() const { return devices_.empty() ? kCpu : devices_.rbegin()->first; }
  /// Starts the device if need be.
  Backend& open(int device);
  /// x, or some of its rows, in its own type, where the open and entered device can read it.
  PlacedRows place(int device, const MatrixView& x);
  void evict(int device) { devices_.at(device).x.reset(); }

 private:
  struct OnDevice {
    std::unique_ptr<Backend> backend;
    std::optional<DeviceCopy> x;
  };

  std::mutex mutex_;
  std::map<int, OnDevice> devices_;
};

}  // namespace glmsweep::detail
