// Dealing whole groups of rows into folds.
#pragma once

#include <span>
#include <vector>

#include "host/spec/target.hpp"

namespace glmsweep::detail {

class Groups {
 public:
  /// `ids` has a number for each row. Rows of weight 0 are left out.
  Groups(const Target& target, std::span<const Index> ids);

  Index count() const { return std::ssize(starts_) - 1; }

  std::span<const Index> rows(Index group) const {
    return {rows_.begin() + starts_[group], rows_.begin() + starts_[group + 1]};
  }
  /// A fold for each row, such that fold k has about shares[k] of every class and none is empty.
  /// There must be at least as many groups as shares.
  std::vector<Index> deal(std::span<const double> shares, std::uint64_t seed) const;

 private:
  std::vector<Index> dealing_order(std::uint64_t seed) const;

  const Target& target_;
  /// Group after group, and where each starts and the last one ends.
  std::vector<Index> rows_;
  std::vector<Index> starts_;
};

}  // namespace glmsweep::detail
