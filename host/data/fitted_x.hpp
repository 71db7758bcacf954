// x as the solvers take it: dense or sparse, whichever costs less, in whichever form it was given.
// A dense one has the features, from which tiles form the terms. A sparse one has the terms
// themselves, but only those that are not 0 on every row.
#pragma once

#include "host/arrays/on_host.hpp"
#include "host/comm/collective.hpp"
#include "host/spec/target.hpp"
#include "host/spec/terms.hpp"

namespace glmsweep::detail {

class FittedX {
 public:
  /// `x` and `target` are of the rows that this rank solves on, and a sparse x is from OnHost.
  /// Those rows add up to all over `sharers`, while all `ranks` must choose alike. A copy may take
  /// up to `room` bytes. Throws InputError if sparse terms overflow, or have no room.
  FittedX(const MatrixView& x, int degree, const Target& target, Index room, Collective& sharers,
          Collective& ranks);

  const MatrixView& view() const { return view_; }
  /// Whether that is a copy of the x that was given, and the bytes of the copy.
  bool is_copy() const { return copy_.view().rows() > 0; }
  double bytes() const;

  const KeptTerms& terms() const { return terms_; }
  /// If it is sparse: each column's entries on all ranks, and the sum of those.
  std::span<const double> column_entries() const { return column_entries_; }
  std::optional<Index> entries() const;
  /// Whether some of a sparse x's terms were left out as powers of indicators.
  bool omits_powers() const { return omits_powers_; }

 private:
  SparseRows expand(const MatrixView& x, int degree, const Target& target, Index room,
                    Collective& sharers);
  void drop_empty_columns(SparseRows terms, Collective& sharers);

  MatrixView view_;
  OnHost copy_;
  KeptTerms terms_;
  std::vector<double> column_entries_;
  bool omits_powers_ = false;
};

}  // namespace glmsweep::detail
