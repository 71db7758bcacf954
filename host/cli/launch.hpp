// The ranks that mpirun or srun has started, or else this process alone.
#pragma once

#include <optional>

#include "glmsweep/options.hpp"
#include "host/comm/collective.hpp"

namespace glmsweep::cli {

class Launch {
 public:
  Launch() = default;
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  /// Starts MPI if the environment says that there are other ranks. Throws DeviceError.
  void join();

  /// Only the first rank prints and writes.
  bool is_first() const { return ranks_->rank() == 0; }
  detail::Collective& ranks() { return *ranks_; }
  /// The value for Options::ranks.
  std::optional<Ranks> communicator() const { return communicator_; }

 private:
  std::optional<Ranks> communicator_;
  std::optional<detail::Collective> ranks_{std::in_place};
};

}  // namespace glmsweep::cli
