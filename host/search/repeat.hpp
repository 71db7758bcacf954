// One repeat's partition, with its solver and scorers.
#pragma once

#include "host/search/search.hpp"
#include "host/select/fixed_rows.hpp"
#include "host/select/left_out.hpp"

namespace glmsweep::detail {

class Repeat {
 public:
  Repeat(const SearchInput& input, std::shared_ptr<const Partition> partition, Wanted wanted);

  Index index() const { return partition_->repeat; }
  bool is_last() const { return index() + 1 == input_.validation.repeats(); }
  /// Of this rank's rows, with all splits.
  const Problem& problem() const { return problem_; }
  /// Those that this rank solves, with the fit to all rows.
  Index solved_splits() const { return solving_.splits(); }
  /// Made when first needed, since predictions from stored models do without.
  GridSolver& solver();
  /// The models of all splits, whichever ranks solve them.
  SolvedBatch solve(Index first, Index count);

  /// Cuts the solver's batch into those that the scorers take.
  std::vector<FitsBatch> cut(Index first, std::span<const Fits> fits) const;
  std::vector<SplitScores> validate(FitsBatch batch, Metric metric) {
    if (fixed_) return fixed_->validate(batch, metric);
    return left_out_ ? left_out_->validate(batch, metric) : held_out_.validate(batch, metric);
  }
  std::vector<double> train_scores(FitsBatch batch, Metric metric) {
    return held_out_.train_scores(batch, metric);
  }
  std::vector<double> score_models(FitsBatch batch, Metric metric, Index split) {
    return held_out_.score_models(batch, metric, split);
  }
  void predict(FitsBatch batch, std::span<const Index> chosen, std::span<double> out) {
    if (left_out_) return left_out_->predict(batch, chosen, out);
    held_out_.predict(batch, chosen, out);
  }

 private:
  Fits gather_splits(Fits own) const;

  const SearchInput& input_;
  Wanted wanted_;
  Collective alone_;
  std::shared_ptr<const Partition> partition_;
  /// If the ranks divide the splits.
  std::optional<Partition> own_splits_;
  DesignMatrix matrix_;
  Problem problem_;
  Problem solving_;
  HeldOutScorer held_out_;
  std::optional<GridSolver> solver_;
  std::optional<LeftOutScorer> left_out_;
  std::optional<FixedRowsScorer> fixed_;
};

}  // namespace glmsweep::detail
