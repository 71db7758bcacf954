// How much of the host's memory and how many of its processors this process may use. The limits
// come from the machine, from cgroups (containers and batch schedulers) and from ulimit.
// In each function, `root` is the folder that holds proc/ and sys/.
#pragma once

#include <filesystem>

#include "glmsweep/api.hpp"

namespace glmsweep::detail {

/// The address space that OpenBLAS maps for each thread that calls it.
inline constexpr Index kBlasBufferBytes = Index{GLMSWEEP_BLAS_BUFFER_MIB + 1} << 20;

/// Whether `ulimit -v` or `ulimit -d` is set.
bool has_address_limit();
/// How much more the process may map under those two.
Index free_address_bytes(const std::filesystem::path& root = "/");

/// The least that the machine and the process's cgroups have free, divided among `sharers`
/// processes, and at most free_address_bytes(). Cached files count as free.
Index free_host_bytes(Index sharers = 1, const std::filesystem::path& root = "/");

/// How many processes divide this one's CPU affinity, and its cgroup's CPU quota.
struct ProcessorSharers {
  int affinity = 1;
  int quota = 1;
};
/// This process's share of the processors that both of those allow. It is at least 1.
int usable_processors(ProcessorSharers sharers = {}, const std::filesystem::path& root = "/");

/// The threads to start for Options::threads. A request below 1 takes OMP_NUM_THREADS if that is
/// set, and else at most usable_processors(). Any request is cut to what the address space holds.
int threads_for(int requested = 0, const std::filesystem::path& root = "/");

}  // namespace glmsweep::detail
