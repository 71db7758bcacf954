// Solves and scores the grid for every repeat and every batch of targets, and chooses.
#pragma once

#include "host/data/fitted_x.hpp"
#include "host/search/kept.hpp"
#include "host/search/share.hpp"

namespace glmsweep::detail {

struct SearchInput {
  /// Entered.
  Backend& backend;
  /// These two are of this rank's rows.
  const Placement& x;
  const Target& target;
  /// What `x` is of.
  const FittedX& fitted;
  /// All of them. Those of a dense x are as they are fitted; see indicators.hpp.
  std::span<const Term> terms;
  /// On the kept terms. It gets its automatic lists.
  std::span<GridPath> grid;
  const ValidationPlan& validation;
  const Options& options;
  ProgressTracker& tracker;
  Checkpoint& checkpoint;
  Collective& ranks;
  Division division;
};

/// Fills the scores, choices and coefficients of `result`, whose model has its terms, and adds to
/// its warnings. A checkpoint that is saved during afterwards() still gets the search's state.
void search_grid(const SearchInput& input, KeptArrays& kept, Result& result,
                 const std::function<void()>& afterwards = {});

}  // namespace glmsweep::detail
