// Scores of the fits to all rows, on the rows of Options::validation_set.
#pragma once

#include "host/select/held_out.hpp"
#include "host/select/new_rows.hpp"
#include "host/spec/terms.hpp"

namespace glmsweep::detail {

class FixedRowsScorer {
 public:
  /// The models are on the `kept` ones of `terms`. Each rank of `collective` scores a share of the
  /// rows.
  FixedRowsScorer(Backend& backend, Collective& collective, const ValidationSet& set,
                  std::span<const Term> terms, const KeptTerms& kept);

  /// The batch has no split but the fit to all rows.
  std::vector<SplitScores> validate(FitsBatch batch, Metric metric);

 private:
  Index first_;
  Dataset own_;
  Target target_;
  NewRows rows_;
  HeldOutScorer scorer_;
};

}  // namespace glmsweep::detail
