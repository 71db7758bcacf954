// Scores and predictions of one partition's models, on the rows that each holds out. The solvers
// report the default metric, and a gaussian r2 follows from mse. The other metrics take a pass over
// those rows.
#pragma once

#include "host/select/predictor.hpp"
#include "host/select/scores.hpp"

namespace glmsweep::detail {

/// The models of consecutive targets.
struct FitsBatch {
  Index first;
  std::span<const Fits> fits;

  Index size() const { return std::ssize(fits); }
  Index points() const { return fits.front().points; }
};

class HeldOutScorer {
 public:
  /// With `is_pooled`, r2, auc and cindex are taken over the held-out rows of all splits together.
  HeldOutScorer(const Problem& problem, Index terms, bool is_pooled);

  /// The most targets to give to one call below.
  Index batch_targets() const;

  /// For each target.
  std::vector<SplitScores> validate(FitsBatch batch, Metric metric);
  /// [targets, points]: the score of each fit to all rows, on those rows.
  std::vector<double> train_scores(FitsBatch batch, Metric metric);
  /// The same for one split on its held-out rows, from the coefficients alone.
  std::vector<double> score_models(FitsBatch batch, Metric metric, Index split);
  /// Writes the predictions of each target's `chosen` point into `out`, which is [rows of the data,
  /// outputs of all targets]. Leaves alone the rows that are never held out.
  void predict(FitsBatch batch, std::span<const Index> chosen, std::span<double> out);

  /// Each target's mean and sum of squares over some rows.
  std::vector<Average> spreads(FitsBatch batch, RowRange rows) const;

 private:
  /// The held-out rows, or all of them for the fit to all rows.
  RowRange scored_rows(Index split) const;
  Truth truth(FitsBatch batch, Index first_row, Index first_model);
  /// These give [targets, points]. The deviances are Cox's.
  std::vector<double> score_split(FitsBatch batch, Metric metric, Index split);
  std::vector<double> measure_losses(FitsBatch batch, Metric metric, Index split);
  std::vector<double> measure_deviances(FitsBatch batch, Index split);
  std::vector<double> measure_ranks(FitsBatch batch, Metric metric, Index first_split,
                                    Index splits);

  const Problem& problem_;
  const Target& target_;
  Index terms_;
  bool is_pooled_;
  std::vector<double> held_out_weights_;
  /// For each split of a multinomial model, the classes that have no training rows.
  std::vector<std::vector<Index>> unseen_;
  Predictor predictor_;
  /// Only with class weights, which the design matrix has in its own.
  Buffer<double> score_weights_;
  /// [rows, targets] for the batch that starts at values_first_. It is made when first needed.
  Matrices values_;
  Index values_first_ = -1;
};

}  // namespace glmsweep::detail
