// Every reduction over rows goes through here, so that the solvers need not know whether other
// ranks hold more of them. All ranks make the same calls in the same order.
#pragma once

#include <span>
#include <vector>

#include "kernels/backend.hpp"

namespace glmsweep::detail {

class Collective {
 public:
  Collective() = default;
  Collective(const Collective&) = delete;
  Collective& operator=(const Collective&) = delete;
  virtual ~Collective() = default;

  /// Each replaces host values by their reduction over the ranks.
  virtual void sum(std::span<double> values) = 0;
  virtual void min(std::span<double> values) = 0;
  virtual void max(std::span<double> values) = 0;
  /// The same for values in the back end's memory.
  virtual void sum(Backend& backend, double* values, Index count) = 0;
  /// Every rank's values, one rank after another.
  virtual std::vector<double> all_gather(std::vector<double> values) = 0;
};

/// With one rank, every value is its own reduction.
class OneRank final : public Collective {
 public:
  void sum(std::span<double> /*values*/) override {}
  void min(std::span<double> /*values*/) override {}
  void max(std::span<double> /*values*/) override {}
  void sum(Backend& /*backend*/, double* /*values*/, Index /*count*/) override {}
  std::vector<double> all_gather(std::vector<double> values) override { return values; }
};

}  // namespace glmsweep::detail
