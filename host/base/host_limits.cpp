#include "host/base/host_limits.hpp"

#include <omp.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace glmsweep::detail {
namespace {

using Folder = std::filesystem::path;

constexpr Index kNoLimit = std::numeric_limits<Index>::max();

/// The number after `key` on some line of the file, or with no key, at the file's start.
std::optional<Index> number_in(const std::filesystem::path& file, const std::string& key = {}) {
  std::ifstream text(file);
  for (std::string word; !key.empty() && text >> word && word != key;) {
    text.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  Index number = 0;
  return text >> number ? std::optional(number) : std::nullopt;
}

struct Cgroup {
  Folder folder;
  int version;
};

/// The process's own groups for a controller such as "cpu", and all groups above them.
std::vector<Cgroup> cgroups_of(const Folder& root, const std::string& controller) {
  std::vector<Cgroup> groups;
  std::ifstream lines(root / "proc/self/cgroup");
  // A line is "number:controllers:path", and version 2 names no controllers.
  for (std::string number, controllers, path; std::getline(lines, number, ':') &&
                                              std::getline(lines, controllers, ':') &&
                                              std::getline(lines, path);) {
    const int version = controllers.empty() ? 2 : 1;
    if (version == 1 && ("," + controllers + ",").find("," + controller + ",") == path.npos)
      continue;
    // A container may see its own group at the top of the mount, which the walk reaches last.
    for (Folder group = path; true; group = group.parent_path()) {
      groups.push_back({root / "sys/fs/cgroup" / controllers / group.relative_path(), version});
      if (!group.has_relative_path()) break;
    }
  }
  return groups;
}

Index free_bytes_in(const Cgroup& group) {
  const bool is_old = group.version == 1;
  const auto limit = number_in(group.folder / (is_old ? "memory.limit_in_bytes" : "memory.max"));
  if (!limit) return kNoLimit;
  Index used =
      number_in(group.folder / (is_old ? "memory.usage_in_bytes" : "memory.current")).value_or(0);
  for (const std::string cache : {"active_file", "inactive_file"}) {
    used -= number_in(group.folder / "memory.stat", is_old ? "total_" + cache : cache).value_or(0);
  }
  return *limit - std::max<Index>(used, 0);
}

/// A quota is the processor time that the group may use in each period. No quota reads as "max" in
/// version 2, and as -1 in version 1.
Index processors_in(const Cgroup& group) {
  Index quota = 0;
  Index period = 0;
  if (group.version == 1) {
    quota = number_in(group.folder / "cpu.cfs_quota_us").value_or(0);
    period = number_in(group.folder / "cpu.cfs_period_us").value_or(0);
  } else {
    std::ifstream(group.folder / "cpu.max") >> quota >> period;
  }
  return quota > 0 && period > 0 ? (quota + period - 1) / period : kNoLimit;
}

Index soft_limit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return static_cast<Index>(std::min<rlim_t>(limit.rlim_cur, kNoLimit));
}

/// OMP_STACKSIZE is in KiB unless it ends in B, M or G. Without it, `ulimit -s` decides.
Index thread_stack_bytes() {
  if (const char* given = std::getenv("OMP_STACKSIZE")) {
    Index size = 0;
    char unit = 'K';
    std::istringstream(given) >> size >> unit;
    const size_t power = std::string_view("BKMG").find(static_cast<char>(std::toupper(unit)));
    if (size > 0 && size < kNoLimit >> 30 && power <= 3) return size << (10 * power);
  }
  pthread_attr_t defaults;
  size_t bytes = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &bytes);
  pthread_attr_destroy(&defaults);
  return static_cast<Index>(bytes);
}

}  // namespace

bool has_address_limit() {
  return std::min(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA)) < kNoLimit;
}

Index free_address_bytes(const Folder& root) {
  const auto left = [&](int resource, const char* usage) {
    const Index limit = soft_limit(resource);
    if (limit == kNoLimit) return limit;
    return limit - (number_in(root / "proc/self/status", usage).value_or(0) << 10);
  };
  return std::max<Index>(std::min(left(RLIMIT_AS, "VmSize:"), left(RLIMIT_DATA, "VmData:")), 0);
}

Index free_host_bytes(Index sharers, const Folder& root) {
  const auto kibibytes = number_in(root / "proc/meminfo", "MemAvailable:");
  Index least = kibibytes ? *kibibytes << 10 : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const Cgroup& group : cgroups_of(root, "memory")) {
    least = std::min(least, free_bytes_in(group));
  }
  return std::clamp<Index>(least / sharers, 0, free_address_bytes(root));
}

int usable_processors(ProcessorSharers sharers, const Folder& root) {
  Index least = omp_get_num_procs() / sharers.affinity;
  for (const Cgroup& group : cgroups_of(root, "cpu")) {
    least = std::min(least, processors_in(group) / sharers.quota);
  }
  return std::max(static_cast<int>(least), 1);
}

int threads_for(int requested, const Folder& root) {
  if (requested < 1) {
    requested = omp_get_max_threads();
    if (std::getenv("OMP_NUM_THREADS") == nullptr) {
      requested = std::min(requested, usable_processors({}, root));
    }
  }
  if (!has_address_limit()) return requested;

  // Threads may take half of what is left. Those that were granted before keep their arenas and
  // buffers, but may need their stacks again, and OpenMP ends the process if it cannot map one.
  constexpr Index kMallocArenaBytes = Index{64} << 20;
  static std::atomic<Index> granted = 1;
  const Index room = free_address_bytes(root) / 2;
  const Index stack = thread_stack_bytes();
  const Index fitting = std::max(1 + room / (stack + kMallocArenaBytes + kBlasBufferBytes),
                                 std::min(granted.load(), 1 + room / stack));
  const Index threads = std::min<Index>(requested, fitting);
  granted = std::max(granted.load(), threads);
  return static_cast<int>(threads);
}

}  // namespace glmsweep::detail
