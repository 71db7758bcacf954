// The only file that calls MPI.
#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include "glmsweep/errors.hpp"
#include "host/base/batches.hpp"
#include "host/comm/communicator.hpp"

namespace glmsweep::detail {
namespace {

/// MPI counts in int.
constexpr Index kMaxAtOnce = Index{1} << 27;
constexpr int kAlarmTag = 0;

void check(int status, const char* doing) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw DeviceError(std::string("MPI failed in ") + doing + ": " + text.data());
}

RankPlace find_place(MPI_Comm all) {
  RankPlace place;
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_rank(all, &place.rank);
  MPI_Comm_size(all, &place.ranks);
  check(MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine), "a split");
  MPI_Comm_rank(machine, &place.local_rank);
  MPI_Comm_size(machine, &place.local_ranks);

  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> cores(place.local_ranks);
  const int status =
      MPI_Allgather(&own, sizeof own, MPI_BYTE, cores.data(), sizeof own, MPI_BYTE, machine);
  MPI_Comm_free(&machine);
  check(status, "a gather");
  const auto sharers = std::ranges::count_if(cores, [&](cpu_set_t other) {
    CPU_AND(&other, &other, &own);
    return CPU_COUNT(&other) > 0;
  });
  place.core_sharers = std::max(static_cast<int>(sharers), 1);
  return place;
}

class MpiCommunicator final : public Communicator {
 public:
  explicit MpiCommunicator(MPI_Comm callers) {
    check(MPI_Comm_dup(callers, &own_), "MPI_Comm_dup");
    MPI_Comm_set_errhandler(own_, MPI_ERRORS_RETURN);
    place_ = find_place(own_);
  }
  /// Alarms are received first, or they could reach a later communicator.
  ~MpiCommunicator() override {
    int alarms = has_raised_ ? 1 : 0;
    if (MPI_Allreduce(MPI_IN_PLACE, &alarms, 1, MPI_INT, MPI_SUM, own_) != MPI_SUCCESS) return;
    for (int k = has_raised_ ? 1 : 0; k < alarms; ++k) {
      MPI_Recv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, kAlarmTag, own_, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(static_cast<int>(alarms_sent_.size()), alarms_sent_.data(), MPI_STATUSES_IGNORE);
    MPI_Comm_free(&own_);
  }

  RankPlace place() const override { return place_; }

  void reduce(std::span<double> values, Reduction reduction) override {
    const std::array operations = {MPI_SUM, MPI_MIN, MPI_MAX};
    for (const auto& [first, count] : in_batches(std::ssize(values), kMaxAtOnce)) {
      check(MPI_Allreduce(MPI_IN_PLACE, &values[first], static_cast<int>(count), MPI_DOUBLE,
                          operations[static_cast<size_t>(reduction)], own_),
            "a reduction");
    }
  }

  void gather(const double* own, std::span<const Index> counts, double* all) override {
    if (std::reduce(counts.begin(), counts.end()) <= kMaxAtOnce) {
      const std::vector<int> sizes(counts.begin(), counts.end());
      std::vector<int> starts(sizes.size());
      std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
      return check(MPI_Allgatherv(own, sizes[place_.rank], MPI_DOUBLE, all, sizes.data(),
                                  starts.data(), MPI_DOUBLE, own_),
                   "a gather");
    }
    for (int rank = 0; rank < place_.ranks; all += counts[rank++]) {
      if (rank == place_.rank) std::copy_n(own, counts[rank], all);
      for (const auto& [first, count] : in_batches(counts[rank], kMaxAtOnce)) {
        check(MPI_Bcast(all + first, static_cast<int>(count), MPI_DOUBLE, rank, own_),
              "a broadcast");
      }
    }
  }

  void raise_alarm() override {
    has_raised_ = true;
    for (int rank = 0; rank < place_.ranks; ++rank) {
      if (rank == place_.rank) continue;
      check(MPI_Isend(nullptr, 0, MPI_BYTE, rank, kAlarmTag, own_, &alarms_sent_.emplace_back()),
            "a send");
    }
  }

  bool hears_alarm() override {
    int has_come = 0;
    check(MPI_Iprobe(MPI_ANY_SOURCE, kAlarmTag, own_, &has_come, MPI_STATUS_IGNORE), "a probe");
    return has_come != 0;
  }

 private:
  MPI_Comm own_ = MPI_COMM_NULL;
  RankPlace place_;
  bool has_raised_ = false;
  std::vector<MPI_Request> alarms_sent_;
};

std::unique_ptr<Communicator> open(int handle) {
  int is_started = 0;
  int is_finished = 0;
  MPI_Initialized(&is_started);
  MPI_Finalized(&is_finished);
  if (is_started == 0 || is_finished != 0) {
    throw InputError(
        "a sweep on ranks must come between MPI_Init and MPI_Finalize, of the MPI that glmsweep "
        "was built with");
  }
  MPI_Comm callers = MPI_Comm_f2c(handle);
  if (callers == MPI_COMM_NULL || callers == MPI_Comm{}) {
    throw InputError("the ranks' communicator is null; give MPI_Comm_c2f of a live one");
  }
  return std::make_unique<MpiCommunicator>(callers);
}

int start() {
  int level = 0;
  check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level), "MPI_Init");
  return MPI_Comm_c2f(MPI_COMM_WORLD);
}

void stop() { MPI_Finalize(); }

}  // namespace
}  // namespace glmsweep::detail

const glmsweep::detail::MpiModule* glmsweep_mpi_module() {
  namespace mpi = glmsweep::detail;
  static const mpi::MpiModule module{GLMSWEEP_VERSION, mpi::open, mpi::start, mpi::stop};
  return &module;
}
