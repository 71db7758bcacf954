#include "host/data/risk_order.hpp"

#include <tuple>

#include "host/base/batches.hpp"

namespace glmsweep::detail {

SortedTimes::SortedTimes(const Target& target, std::span<const Index> rows)
    : order(sequence(std::ssize(rows))) {
  std::vector<std::tuple<double, double, Index>> keys;
  for (const Index row : rows)
    keys.emplace_back(target.stratum(row), -target.time(row), target.kind(row));
  std::ranges::stable_sort(order, {}, [&](Index place) { return keys[place]; });

  Index stratum_first = 0;
  for (Index i = 0; i < std::ssize(order); ++i) {
    const auto& key = keys[order[i]];
    const bool starts_stratum = i == 0 || std::get<0>(keys[order[i - 1]]) != std::get<0>(key);
    if (starts_stratum) stratum_first = std::ssize(times);
    if (starts_stratum || (times.back().first_event < i && keys[order[i - 1]] != key))
      times.push_back({i, i, i, stratum_first, 0});
    ++times.back().end;
    if (std::get<2>(key) == 0) ++times.back().first_event;
  }
  for (Index t = std::ssize(times) - 1, last = t; t >= 0; --t) {
    times[t].stratum_last = last;
    if (times[t].stratum_first == t) last = t - 1;
  }
}

RiskOrder::RiskOrder(Backend& backend, const Target& target, std::span<const Index> rows)
    : is_efron_(target.spec().parameter > 0) {
  const SortedTimes sorted(target, rows);
  order_ = Buffer<Index>(backend, sorted.order);
  times_ = Buffer<EventTime>(backend, sorted.times);
}

}  // namespace glmsweep::detail
