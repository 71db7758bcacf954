#include "host/reference/model/split_rows.hpp"

#include <algorithm>

namespace glmsweep::reference {
namespace {

std::vector<Index> with_weight(const Dataset& data, std::vector<Index> rows) {
  if (data.weights().rows() > 0)
    std::erase_if(rows, [&](Index row) { return data.weights()(row) == 0; });
  std::ranges::sort(rows);
  return rows;
}

}  // namespace

std::vector<Index> held_out_rows(const Dataset& data, const Validation& validation,
                                 std::span<const Index> folds, Index split) {
  if (const auto* listed = std::get_if<ListedSplits>(&validation))
    return with_weight(data, listed->splits[split].test);
  std::vector<Index> held;
  for (Index at = 0; at < std::ssize(folds); ++at) {
    if (folds[at] == split) held.push_back(at % data.y().rows());
  }
  return held;
}

std::vector<Index> training_rows(const Dataset& data, const Validation& validation,
                                 std::span<const Index> folds, Index split) {
  std::vector<Index> rows;
  if (const auto* listed = std::get_if<ListedSplits>(&validation); listed && split != kAllRows) {
    rows = listed->splits[split].train;
  } else {
    // Splits are numbered over all repeats, so `split` occurs only in its own repeat's folds.
    std::vector<bool> trains(data.y().rows(), true);
    if (split != kAllRows) {
      for (const Index row : held_out_rows(data, validation, folds, split)) trains[row] = false;
    }
    const bool in_time = std::holds_alternative<TimeSeries>(validation);
    for (Index row = 0; row < data.y().rows() && (trains[row] || !in_time); ++row) {
      if (trains[row]) rows.push_back(row);
    }
  }
  return with_weight(data, std::move(rows));
}

}  // namespace glmsweep::reference
