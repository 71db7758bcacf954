#include "host/base/host_limits.hpp"

#include <omp.h>
#include <sys/resource.h>

#include "tests/io/folder_test.hpp"

namespace glmsweep::detail {
namespace {

using HostMemory = io::FolderTest;

TEST_F(HostMemory, IsTheLeastThatTheMachineOrAnyCgroupAboveHasFree) {
  write("proc/meminfo", "MemTotal:  9000 kB\nMemFree:  10 kB\nMemAvailable:  8000 kB\n");
  EXPECT_EQ(free_host_bytes(1, at("")), 8000 * 1024);

  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/job/memory.max", "50000\n");
  write("sys/fs/cgroup/job/memory.current", "30000\n");
  write("sys/fs/cgroup/job/memory.stat", "anon 9000\ninactive_file 20000\nactive_file 1000\n");
  EXPECT_EQ(free_host_bytes(1, at("")), 41000);

  write("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/as/the/host/sees/it\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  write("sys/fs/cgroup/memory/memory.usage_in_bytes", "3000\n");
  write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 500\n");
  EXPECT_EQ(free_host_bytes(1, at("")), 4500);
  EXPECT_EQ(free_host_bytes(3, at("")), 1500);
}

TEST_F(HostMemory, IsAtMostWhatUlimitLeavesEachProcess) {
  // Limits far above any real use, of which the files say that nearly all is taken.
  constexpr Index kLimit = Index{1} << 56;
  write("proc/meminfo", "MemAvailable:  8000 kB\n");
  write("proc/self/status", "VmSize: " + std::to_string((kLimit >> 10) - 3) +
                                " kB\nVmData: " + std::to_string((kLimit >> 10) - 2) + " kB\n");
  for (const auto& [resource, left] : {std::pair(RLIMIT_AS, 3072), std::pair(RLIMIT_DATA, 2048)}) {
    rlimit before{};
    getrlimit(resource, &before);
    const rlimit lowered{kLimit, before.rlim_max};
    ASSERT_EQ(setrlimit(resource, &lowered), 0);
    EXPECT_EQ(free_host_bytes(4, at("")), left);
    EXPECT_EQ(threads_for(8, at("")), 1);
    setrlimit(resource, &before);
  }
}

using HostProcessors = io::FolderTest;

TEST_F(HostProcessors, AreTheLeastThatTheAffinityOrAnyQuotaAboveAllows) {
  const int all = omp_get_num_procs();
  write("proc/self/cgroup", "0::/pod/container\n");
  write("sys/fs/cgroup/pod/container/cpu.max", "max 100000\n");
  EXPECT_EQ(usable_processors({}, at("")), all);
  write("sys/fs/cgroup/pod/cpu.max", "150000 100000\n");
  EXPECT_EQ(usable_processors({}, at("")), std::min(all, 2));
  EXPECT_EQ(usable_processors({.quota = 2}, at("")), 1);
  write("sys/fs/cgroup/cpu.max", "20000 100000\n");
  EXPECT_EQ(usable_processors({}, at("")), 1);

  write("proc/self/cgroup", "6:cpuset:/other\n5:cpu,cpuacct:/docker/abc\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "50000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(usable_processors({}, at("")), all);
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(usable_processors({}, at("")), 1);
}

TEST_F(HostProcessors, AQuotaSetsTheThreadsUnlessTheyWereAskedFor) {
  if (std::getenv("OMP_NUM_THREADS") != nullptr) GTEST_SKIP() << "OMP_NUM_THREADS is set";
  write("proc/self/cgroup", "0::/\n");
  write("sys/fs/cgroup/cpu.max", "100000 100000\n");
  EXPECT_EQ(threads_for(0, at("")), 1);
  EXPECT_EQ(threads_for(-1, at("")), 1);
  EXPECT_EQ(threads_for(3, at("")), 3);
  const int all = omp_get_max_threads();
  setenv("OMP_NUM_THREADS", std::to_string(all).c_str(), 1);
  EXPECT_EQ(threads_for(0, at("")), all);
  unsetenv("OMP_NUM_THREADS");
}

}  // namespace
}  // namespace glmsweep::detail
