// Predictions and metrics from their definitions, one row and one pair of rows at a time.
#pragma once

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {

/// A row's value or class number, its weight, and its predicted mean or class probabilities.
struct ScoredRow {
  double y;
  double weight;
  std::vector<double> predicted;
};

std::vector<Metric> metrics_of(Family family);

/// NaN where the metric is undefined.
double score_by_definition(Metric metric, const std::vector<ScoredRow>& rows);

/// `coefficients` are those of all outputs. Labels count from 0, and the `unseen` ones of a
/// multinomial model get probability 1e-7.
ScoredRow predict_row(const Table& table, const Model& model, std::span<const double> coefficients,
                      Index row, Index target, const std::vector<bool>& unseen = {});

/// Expects the scores of every target, their means, and any out-of-fold predictions to follow from
/// the kept models.
void expect_scores(const Table& table, const Options& options, const Result& result);

}  // namespace glmsweep::test
