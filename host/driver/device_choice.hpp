// Which device runs a sweep.
#pragma once

#include <span>
#include <string>

#include "glmsweep/options.hpp"
#include "host/comm/collective.hpp"
#include "host/data/residency.hpp"
#include "host/spec/grid.hpp"
#include "host/spec/partition.hpp"

namespace glmsweep::detail {

struct DeviceChoice {
  /// A GPU's ordinal, or kCpu.
  int device = kCpu;
  std::string reason;

  std::string name() const;
};

/// A rough count of a sweep's floating-point operations, if it has as many models as this many
/// searches.
double estimate_flops(const Target& target, Solver solver, std::span<const GridPath> grid,
                      const Partition& partition, std::optional<Index> entries,
                      double searches = 1);

struct DeviceRequest {
  /// As Options::device.
  std::string name;
  double flops = 0;
  Precision precision = Precision::float64;
  /// Those that the sweep would keep busy on the CPU.
  int processors = 1;
  /// The GPU that x was given on, or kCpu.
  int home = kCpu;
};

/// Opens the device that is named, or for "auto" the one that should finish first. A machine's
/// ranks take its GPUs in turn. Throws DeviceError unless all ranks get the same kind of device.
DeviceChoice open_device(Residency& residency, const DeviceRequest& request, Collective& ranks);

/// The ranks that share this back end's memory, this one included.
Index count_sharers(const Backend& backend, Collective& ranks);

/// Whether one thread is done before more would pay. For a process's first tenth of a second
/// OpenBLAS's own threads spin, and hold ours up at every barrier.
inline bool is_small_job(double flops) { return flops < 1.5e9; }

}  // namespace glmsweep::detail
