// What a model trains on and is scored on.
#pragma once

#include "kernels/portable.hpp"

namespace glmsweep::detail {

/// Of rows, or of segments of rows. [test_begin, test_end) is held out, the rest of [0, end)
/// trains, and anything later is unused.
struct Split {
  Index test_begin = 0;
  Index test_end = 0;
  Index end = 0;

  GLMSWEEP_ANYWHERE bool tests(Index i) const { return (i >= test_begin) & (i < test_end); }
  GLMSWEEP_ANYWHERE bool trains(Index i) const { return (i < end) & !tests(i); }
  GLMSWEEP_ANYWHERE Index training_rows() const { return end - (test_end - test_begin); }
  /// The t-th of them.
  GLMSWEEP_ANYWHERE Index training_row(Index t) const {
    return t < test_begin ? t : t + (test_end - test_begin);
  }
};

/// A split of the rows, with a column of y and a column of weights. Kernels reach all three through
/// a model's replicate, so the models of one batch may differ in any of them.
struct Replicate {
  Split rows;
  const double* target;
  const double* weight;
};

}  // namespace glmsweep::detail
