// One gaussian L1 path on each split's working set. A term keeps its slot while it stays in the
// set, so the Gram matrix is renewed only for those that join, and the solver's basis carries over.
#pragma once

#include "host/solvers/core/basis_memory.hpp"
#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// For each split, some terms in ascending order.
using TermSets = std::vector<std::vector<Index>>;

class LassoOnSets {
 public:
  /// For `count` splits from `first`, with sets of up to `capacity` terms. The first two must
  /// outlive this.
  LassoOnSets(const Design& design, const GridPath& path, Index first, Index count, Index capacity);

  /// The doubles that a split takes.
  static Index footprint(const Problem& problem, Index capacity);
  Index capacity() const { return grams_.view().rows; }

  /// Solves these models, which are in the order of their points, from their coefficients.
  void solve(const TermSets& sets, std::span<const ModelId> models, Fits& fits);

 private:
  static constexpr Index kVacant = -1;

  /// Gives split first_ + k this set, in the first `used` slots.
  void assign(Index k, std::span<const Index> set, Index used);
  void measure(Index k, std::span<const Index> joining);

  const Design& design_;
  Backend& backend_;
  const GridPath& path_;
  Index first_;
  /// For each split, the term in each slot.
  TermSets terms_;
  /// For each split: the standardised terms on its weighted training rows, and their moments.
  Matrices columns_;
  Matrices grams_;
  Matrices rhs_;
  BasisMemory bases_;
};

}  // namespace glmsweep::detail
