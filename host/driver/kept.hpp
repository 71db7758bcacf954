// The large arrays of a Result, which are filled only as far as the options ask.
#pragma once

#include "host/driver/budget.hpp"
#include "host/solvers/core/problem.hpp"

namespace glmsweep::detail {

class KeptArrays {
 public:
  /// `target` has all rows.
  KeptArrays(const Options& options, const Target& target, const KeptSizes& sizes,
             const ValidationPlan& validation, Result& result);

  bool keeps_models() const { return !result_.path.empty() || !result_.fold_path.empty(); }
  /// A number for which arrays are kept. It is in checkpoints.
  Index contents() const;

  void add_folds(Index repeat, const Partition& partition);
  /// The splits' models, and from the last repeat the fits to all rows.
  void add_models(Index repeat, Index target, const Fits& fits);
  /// [rows, outputs] of one repeat, on the rows of `own`.
  std::span<double> predictions(Index repeat, const Target& own);
  /// Gives every rank what each has written there for `count` targets from `first`.
  void share_predictions(Index repeat, const Target& own, Index first, Index count,
                         Collective& ranks);
  void archive(Archive& archive, Index target);
  /// Frees what only verification wanted.
  void drop_unasked();

 private:
  const Options& options_;
  const Target& target_;
  const ValidationPlan& validation_;
  Result& result_;
};

}  // namespace glmsweep::detail
