// The data of a sweep.
#pragma once

#include <memory>

#include "glmsweep/view.hpp"

namespace glmsweep {

namespace detail {
class Residency;
}

/// Further columns with a value for each row of x. One that has no rows is not given.
struct RowExtras {
  /// Is added to each row's linear predictor. It is for every family but multinomial.
  MatrixView offset = {};
  /// Above 0. Its logarithm is added likewise.
  MatrixView exposure = {};
  /// For Cox: rows with the same number share a baseline hazard.
  MatrixView strata = {};
};

/// Features, target and optional row weights. The viewed arrays must stay alive and unchanged
/// while the Dataset is in use. If x fits, the first sweep on a GPU uploads it, and it stays there
/// until the last copy of the Dataset is destroyed. Sweeps of one Dataset take turns.
class GLMSWEEP_API Dataset {
 public:
  /// x is [rows, features], and it alone may be sparse. y has a column for each target of amounts,
  /// one of class labels, or Cox's time and event. Only the ratios of weights matter, and a weight
  /// of 0 removes its row. Throws InputError if the shapes disagree.
  Dataset(MatrixView x, MatrixView y, MatrixView weights = {}, RowExtras extras = {});

  const MatrixView& x() const { return x_; }
  const MatrixView& y() const { return y_; }
  /// Has no rows if the Dataset is unweighted.
  const MatrixView& weights() const { return weights_; }
  const RowExtras& extras() const { return extras_; }

 private:
  friend class detail::Residency;

  MatrixView x_;
  MatrixView y_;
  MatrixView weights_;
  RowExtras extras_;
  std::shared_ptr<detail::Residency> residency_;
};

}  // namespace glmsweep
