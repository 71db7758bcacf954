// The predictions that the report sets beside the truth.
#pragma once

#include <string>
#include <vector>

#include "host/io/run/run.hpp"

namespace glmsweep::io {

/// Those of the first target, for a bounded number of rows.
struct Predictions {
  Index rows() const { return std::ssize(truth); }
  /// The probability that a row is of the k-th class.
  double probability(Index row, Index k) const {
    if (outputs > 1) return values[row * outputs + k];
    return k == 1 ? values[row] : 1 - values[row];
  }

  Index outputs = 1;
  /// [rows, outputs], as Model::predict gives them.
  std::vector<double> values;
  /// [rows]: an amount, or a position in Model::classes.
  std::vector<double> truth;
  /// [rows]: above 0, with a mean of 1.
  std::vector<double> weights;
  /// Sentences for a caption, which say what rows these are and how far they can be trusted.
  std::string origin;
};

/// Out-of-fold predictions if the run kept them, or else the chosen model's for the test rows, or
/// else for the training rows. There are none if the data is not on the host. Nor are there for a
/// survival model: its relative risks estimate nothing that was observed, and those of different
/// folds have different baselines.
Predictions sample_predictions(const Run& run);

}  // namespace glmsweep::io
