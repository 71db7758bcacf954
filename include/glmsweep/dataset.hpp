// The data of a sweep.
#pragma once

#include <memory>

#include "glmsweep/view.hpp"

namespace glmsweep {

namespace detail {
class Residency;
}

/// Features, target and optional row weights. The viewed arrays must stay alive and unchanged
/// while the Dataset is in use. If x fits, the first sweep on a GPU uploads it, and it stays there
/// until the last copy of the Dataset is destroyed. Sweeps of one Dataset take turns.
class GLMSWEEP_API Dataset {
 public:
  /// x is [rows, features], and it alone may be sparse; y has a column for each gaussian target, or
  /// one of class labels. Only the ratios of weights matter, and a weight of 0 removes its row.
  /// Throws InputError if the shapes disagree.
  Dataset(MatrixView x, MatrixView y, MatrixView weights = {});

  const MatrixView& x() const { return x_; }
  const MatrixView& y() const { return y_; }
  /// Has no rows if the Dataset is unweighted.
  const MatrixView& weights() const { return weights_; }

 private:
  friend class detail::Residency;

  MatrixView x_;
  MatrixView y_;
  MatrixView weights_;
  std::shared_ptr<detail::Residency> residency_;
};

}  // namespace glmsweep
