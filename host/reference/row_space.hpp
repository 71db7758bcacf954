// Reduction to the row space (the representer theorem) by LQ factorisation. It restates a wide
// problem that has no l1 penalty on at most 2 x rows columns.
//
// Divide the penalised columns by their ridge entries, so that all have the same penalty. The
// optimum then lies in the span of their rows, and an orthonormal basis of that span changes
// neither loss nor penalty. The same holds for the free columns' optimum of least norm.
#pragma once

#include <vector>

#include "host/reference/model/problem.hpp"

namespace glmsweep::reference {

class RowSpace {
 public:
  /// Serves every positive multiple of `ridge`.
  RowSpace(const Problem& problem, const Vector& ridge);

  const Problem& reduced() const { return reduced_; }
  /// The reduced problem's penalty that equals this multiple of the ridge.
  Penalty reduce(const Vector& ridge) const;
  /// How much larger the whole problem's certificate can be than the reduced one's.
  double magnification() const;
  /// The whole problem's coefficients, from the reduced one's.
  Vector expand(const Vector& v) const;

 private:
  /// Columns that share a basis, the least penalised first, and what each was divided by.
  struct Band {
    std::vector<Index> columns;
    Vector divisors;
    LqFactors factors;
  };

  static std::vector<Band> make_bands(const Problem& problem, const Vector& ridge);
  Index width(const Band& band) const;
  Matrix reduced_design() const;

  Index rows_;
  Index columns_;
  std::vector<Band> bands_;
  Problem reduced_;
};

}  // namespace glmsweep::reference
