#include "host/cli/launch.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <iostream>

#include "glmsweep/errors.hpp"

namespace glmsweep::cli {
namespace {

/// How many processes were started together: by Open MPI, by a launcher of the MPICH family, or by
/// srun with PMIx. An mpirun inside a Slurm step inherits Slurm's count, so that comes last.
long launched_processes() {
  if (std::getenv("GLMSWEEP_NO_MPI") != nullptr) return 1;
  const char* count = std::getenv("OMPI_COMM_WORLD_SIZE");
  if (count == nullptr) count = std::getenv("PMI_SIZE");
  if (count == nullptr && std::getenv("PMIX_RANK") != nullptr)
    count = std::getenv("SLURM_STEP_NUM_TASKS");
  return count != nullptr ? std::strtol(count, nullptr, 10) : 1;
}

}  // namespace

void Launch::join() {
  const long launched = launched_processes();
  if (launched <= 1) return;
  communicator_ = {detail::mpi_module().start(), true};
  ranks_ = detail::Collective(communicator_->communicator);
  if (ranks_->ranks() != launched) {
    throw DeviceError(fmt::format(
        "the launcher started {} processes, but MPI joined {}, so each would write the same "
        "folder; use the mpiexec of the MPI that glmsweep was built with, or set GLMSWEEP_NO_MPI=1 "
        "for separate fits",
        launched, ranks_->ranks()));
  }
  if (is_first()) return;
  // The parser of arguments prints to these.
  std::cout.setstate(std::ios::failbit);
  std::cerr.setstate(std::ios::failbit);
}

Launch::~Launch() {
  ranks_.reset();
  if (communicator_) detail::mpi_module().stop();
}

}  // namespace glmsweep::cli
