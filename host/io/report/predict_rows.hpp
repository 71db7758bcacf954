// A model's predictions for some rows of a Dataset, with no copy of the other rows.
#pragma once

#include <span>
#include <vector>

#include "glmsweep/result.hpp"
#include "host/base/sparse_rows.hpp"

namespace glmsweep::io {

/// The part of a model that predicts its first target, without the features that it does not use.
class RowPredictor {
 public:
  /// The Dataset is on the host, and outlives this.
  RowPredictor(const Model& model, const Dataset& data);

  /// About how many numbers are read or formed to predict one row.
  Index work_per_row() const;

  /// [rows, the target's outputs]. The rows ascend.
  std::vector<double> predict(std::span<const Index> rows) const;

 private:
  detail::SparseRows sparse_rows(std::span<const Index> rows) const;
  std::vector<double> predict_block(std::span<const Index> rows) const;

  const Dataset& data_;
  Model model_;
  /// The column of x for each feature of `model_`, and the reverse, with -1 for an unused column.
  std::vector<Index> columns_;
  std::vector<Index> features_;
};

}  // namespace glmsweep::io
