// Which device runs a sweep.
#pragma once

#include <span>
#include <string>

#include "glmsweep/options.hpp"
#include "host/data/residency.hpp"
#include "host/plan/grid.hpp"
#include "host/plan/partition.hpp"

namespace glmsweep::detail {

struct DeviceChoice {
  /// A GPU's ordinal, or kCpu.
  int device = kCpu;
  std::string reason;

  std::string name() const;
};

/// A rough count of a sweep's floating-point operations.
double estimate_flops(const Target& target, Solver solver, std::span<const GridPath> grid,
                      const Partition& partition);

/// Opens the device that `request` names, or for "auto" the one that should finish first.
DeviceChoice open_device(Residency& residency, const std::string& request, double flops,
                         int threads);

/// Whether one thread is done before more would pay. For a process's first tenth of a second
/// OpenBLAS's own threads spin, and hold ours up at every barrier.
inline bool is_small_job(double flops) { return flops < 1.5e9; }

}  // namespace glmsweep::detail
