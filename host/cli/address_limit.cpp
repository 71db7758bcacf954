// Keeps OpenBLAS from starting its pool of threads under `ulimit -v` or `-d`.
//
// The command never uses that pool. But each of its threads maps 128 MiB as OpenBLAS loads, and
// retries for ever if the limit forbids that. Only OPENBLAS_NUM_THREADS prevents it, and the
// environment cannot be changed that early. So the command starts itself again with the variable
// set, from a hook that runs before any library's constructor.
#include <alloca.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cstring>

#include "host/base/host_limits.hpp"

namespace glmsweep::cli {
namespace {

void restart_without_blas_pool(int /*argc*/, char** argv, char** environment) {
  constexpr const char* kSetting = "OPENBLAS_NUM_THREADS=1";
  if (!detail::has_address_limit()) return;
  size_t count = 0;
  for (; environment[count] != nullptr; ++count) {
    if (std::strcmp(environment[count], kSetting) == 0) return;
  }
  // The first of two settings with one name is the one that counts.
  auto** extended = static_cast<char**>(alloca((count + 2) * sizeof(char*)));
  extended[0] = const_cast<char*>(kSetting);
  for (size_t k = 0; k <= count; ++k) extended[1 + k] = environment[k];
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the program's path as a number
  execve(reinterpret_cast<const char*>(getauxval(AT_EXECFN)), argv, extended);
}

[[gnu::used, gnu::section(".preinit_array")]] const auto kEarlyHook = restart_without_blas_pool;

}  // namespace
}  // namespace glmsweep::cli
