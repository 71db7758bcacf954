// What a sweep's ranks do together. All make the same calls in the same order.
//
// Before each call's values, the ranks exchange what they are about to do. A rank that has failed
// takes part in that with its error, so the others throw it too and none is left waiting.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/comm/communicator.hpp"

namespace glmsweep::detail {

class Collective {
 public:
  /// One rank, for which every value is its own reduction.
  Collective() = default;
  /// The ranks of the MPI communicator with this Fortran handle.
  explicit Collective(int communicator);

  const RankPlace& place() const { return place_; }
  int rank() const { return place_.rank; }
  int ranks() const { return place_.ranks; }
  /// Where a rank's even share of `count` things starts.
  Index share_start(Index count, int rank) const { return count * rank / ranks(); }
  Index bytes_given() const { return bytes_given_; }

  /// Runs work(). If it throws on some rank, this throws on all.
  void run(const std::function<void()>& work);
  /// Throws if some rank has failed. The first waits for all of them, and the second for none.
  void meet();
  void heed_alarm();
  /// Called before another rank's failure is thrown here, unless the input was at fault.
  void on_peer_failure(std::function<void(bool is_cancelled)> call) {
    on_peer_failure_ = std::move(call);
  }

  /// Each replaces the values by their reduction over the ranks.
  void sum(std::span<double> values) { reduce(values, Reduction::sum); }
  void min(std::span<double> values) { reduce(values, Reduction::min); }
  void max(std::span<double> values) { reduce(values, Reduction::max); }
  Index least(Index value);
  /// Every rank's values, one rank after another.
  std::vector<double> all_gather(std::vector<double> values);
  /// Whether all ranks have the same.
  bool agree(const std::vector<double>& values);

 private:
  /// Failures come last, and the kinds before them are those of Reduction.
  enum class Intent { sum, min, max, gather, meet, bad_input, cancelled, broken };

  void reduce(std::span<double> values, Reduction reduction);
  /// Returns every rank's count.
  std::vector<Index> announce(Intent intent, Index count, const std::string& error = {});
  void fail(Intent kind, const char* message);

  std::unique_ptr<Communicator> communicator_;
  RankPlace place_;
  /// Whether all ranks know of a failure.
  bool is_over_ = false;
  Index bytes_given_ = 0;
  std::function<void(bool)> on_peer_failure_;
};

}  // namespace glmsweep::detail
