// The order in which Cox's loss goes through the rows.
#pragma once

#include "host/spec/target.hpp"
#include "kernels/buffer.hpp"

namespace glmsweep::detail {

/// RiskSets on the host, for some of the data's rows. `order` holds places in that list of rows.
struct SortedTimes {
  SortedTimes(const Target& target, std::span<const Index> rows);

  std::vector<Index> order;
  std::vector<EventTime> times;
};

/// Its copy on a device.
class RiskOrder {
 public:
  RiskOrder(Backend& backend, const Target& target, std::span<const Index> rows);

  RiskSets sets() const { return {order_.data(), times_.data(), times_.size(), is_efron_}; }

 private:
  Buffer<Index> order_;
  Buffer<EventTime> times_;
  bool is_efron_;
};

}  // namespace glmsweep::detail
