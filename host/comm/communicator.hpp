// MPI is a module that is loaded on demand, so that the library runs where there is none, and
// programs that link it need no MPI header. This is all that the module exports.
#pragma once

#include <memory>
#include <span>

#include "glmsweep/api.hpp"

namespace glmsweep::detail {

enum class Reduction { sum, min, max };

struct RankPlace {
  int rank = 0;
  int ranks = 1;
  /// Among the ranks of this machine.
  int local_rank = 0;
  int local_ranks = 1;
  /// Those that may run on this rank's cores, itself included.
  int core_sharers = 1;
};

/// Failures throw DeviceError.
class Communicator {
 public:
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  virtual RankPlace place() const = 0;
  /// Every rank gets the same bits.
  virtual void reduce(std::span<double> values, Reduction reduction) = 0;
  /// `all` gets counts[r] values from each rank r in turn.
  virtual void gather(const double* own, std::span<const Index> counts, double* all) = 0;
  /// Once one rank has raised the alarm, the others soon hear it. Neither call waits.
  virtual void raise_alarm() = 0;
  virtual bool hears_alarm() = 0;
};

struct MpiModule {
  /// Must equal the library's: the interface between the two is not stable.
  const char* version;
  /// A private copy of the communicator with this Fortran handle. All of its ranks must call it.
  std::unique_ptr<Communicator> (*open)(int communicator);
  /// For the command: MPI_Init, which returns the handle of MPI_COMM_WORLD, and MPI_Finalize.
  int (*start)();
  void (*stop)();
};

/// Throws DeviceError if the module cannot be loaded.
const MpiModule& mpi_module();

}  // namespace glmsweep::detail

extern "C" GLMSWEEP_API const glmsweep::detail::MpiModule* glmsweep_mpi_module();
