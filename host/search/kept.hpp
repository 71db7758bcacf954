// The large arrays of a Result, which are filled only as far as the options ask.
#pragma once

#include "host/search/budget.hpp"
#include "host/solvers/core/problem.hpp"

namespace glmsweep::detail {

class KeptArrays {
 public:
  /// `target` has all rows.
  KeptArrays(const Options& options, const Target& target, const KeptSizes& sizes,
             const KeptTerms& terms, const ValidationPlan& validation, Result& result);

  bool keeps_models() const { return path_.is_kept() || fold_path_.is_kept(); }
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
  /// Writes the models that were listed to the result.
  void finish();
  /// Frees what only verification wanted.
  void drop_unasked();

 private:
  /// Models that go to a dense array of the result, or are listed for a sparse one.
  struct Models {
    bool is_kept() const { return !dense.empty() || !listed.empty(); }

    std::vector<double>& dense;
    /// One for each target of each model, on all terms.
    std::vector<Nonzeros> listed;
  };

  /// Of one target's model.
  Index model_size() const { return target_.outputs() * (1 + terms_.all); }
  SparseModels compress(std::vector<Nonzeros> listed) const;

  const Options& options_;
  const Target& target_;
  const ValidationPlan& validation_;
  const KeptTerms& terms_;
  Result& result_;
  Models path_;
  Models fold_path_;
};

}  // namespace glmsweep::detail
