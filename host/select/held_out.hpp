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

/// Adds one split's scores, which are [targets, points], to those of each target.
void add_split(std::span<const double> scores, double weight, Metric metric,
               std::span<SplitScores> all);

class HeldOutScorer {
 public:
  /// `collective` has the ranks among which the rows are divided. With `is_pooled`, the metrics
  /// that need several rows take the held-out rows of all splits together.
  HeldOutScorer(const DesignMatrix& matrix, const Partition& partition, Collective& collective,
                Index terms, bool is_pooled = false);
  HeldOutScorer(const Problem& problem, Index terms, bool is_pooled)
      : HeldOutScorer(problem.matrix, problem.partition, problem.collective, terms, is_pooled) {}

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
  /// For predictors that start at this row, and at this model of the batch.
  Truth truth(FitsBatch batch, Index first_row, Index first_model);

 private:
  /// The held-out rows, or all of them for the fit to all rows.
  RowRange scored_rows(Index split) const;
  /// For all rows. Within `rows`, every class then has the same total.
  Buffer<double> balanced_weights(RowRange rows) const;

  /// The rest give [targets, points].
  std::vector<double> score_split(FitsBatch batch, Metric metric, Index split);
  /// Merges measure(rows, z, truth) over the blocks of a split's rows, on all ranks.
  template <class Sums, class Measure>
  std::vector<Sums> sum_over_rows(FitsBatch batch, Index split, Measure measure);
  /// `weights` take the place of the rows' own.
  std::vector<Average> measure_losses(FitsBatch batch, Metric metric, Index split,
                                      const double* weights = nullptr);
  /// These two pool the rows of consecutive splits.
  std::vector<double> measure_correlations(FitsBatch batch, Index first_split, Index splits);
  std::vector<double> measure_ranks(FitsBatch batch, Metric metric, Index first_split,
                                    Index splits);
  /// Cox's.
  std::vector<double> measure_deviances(FitsBatch batch, Index split);

  const DesignMatrix& matrix_;
  const Partition& partition_;
  Collective& collective_;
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
