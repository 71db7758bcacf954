// How much of the host's memory and how many of its processors this process may use. The limits
// come from the machine, from cgroups (containers and batch schedulers) and from ulimit.
// In each function, `root` is the folder that holds proc/ and sys/.
#pragma once

#include <filesystem>

#include "glmsweep/api.hpp"

namespace glmsweep::detail {

/// The address space that OpenBLAS maps for each thread that calls it.
inline constexpr Index kBlasBufferBytes = Index{129} << 20;

/// Whether `ulimit -v` or `ulimit -d` is set.
bool has_address_limit();
/// How much more the process may map under those two.
Index free_address_bytes(const std::filesystem::path& root = "/");

/// The least that the machine and the process's cgroups have free, divided among `sharers`
/// processes, and at most free_address_bytes(). Cached files count as free.
Index free_host_bytes(Index sharers = 1, const std::filesystem::path& root = "/");

/// The processors of the CPU affinity, or fewer if a cgroup's CPU quota pays for fewer.
int usable_processors(const std::filesystem::path& root = "/");

/// The threads to start for Options::threads. A request below 1 takes the number that OpenMP was
/// given, or else usable_processors(). Any request is cut to what the address space has room for.
int threads_for(int requested = 0, const std::filesystem::path& root = "/");

}  // namespace glmsweep::detail
