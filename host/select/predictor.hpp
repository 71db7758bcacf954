// Linear predictors and predictions of finished models, for validation and for Model alike.
#pragma once

#include "host/data/design_matrix.hpp"

namespace glmsweep::detail {

class Predictor {
 public:
  /// For models on the first `terms` terms of `x`, which must outlive this.
  Predictor(const DesignMatrix& x, Index terms, FamilySpec family, Index outputs)
      : x_(x), terms_(terms), family_(family), outputs_(outputs) {}

  /// From `count` models to a column for each output. copy(m, out) writes model m as
  /// [outputs, 1 + terms] in the data's units. The `unseen` classes had no training rows.
  Matrices upload(Index count, const std::function<void(Index, double*)>& copy,
                  std::span<const Index> unseen) const;
  /// z = the linear predictors on these rows with their offsets, or for softmax the
  /// log-probabilities.
  void project(Mat models, RowRange rows, Mat z);
  /// The same for one block of the rows after another.
  void project(Mat models, RowRange rows,
               const std::function<void(RowRange, const Matrices&)>& use);
  /// Writes the means of row i to consecutive entries, from out[order[i] * width].
  void predict(Mat models, RowRange rows, std::span<const Index> order, double* out, Index width);

  /// The memory for one block of predictors.
  Index block_bytes() const {
    return std::min(x_.backend().tuning().batch_bytes / 4, Index{128} << 20);
  }

 private:
  const DesignMatrix& x_;
  Index terms_;
  FamilySpec family_;
  Index outputs_;
  /// Made when first needed.
  std::unique_ptr<ScaledMatrix> unscaled_;
};

}  // namespace glmsweep::detail
