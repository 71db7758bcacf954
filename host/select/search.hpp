// Solves and scores the grid for every repeat and every batch of targets, and chooses.
#pragma once

#include "host/select/kept.hpp"

namespace glmsweep::detail {

struct SearchInput {
  /// Entered, and able to read x's data at `placed`.
  Backend& backend;
  const MatrixView& x;
  const void* placed;
  const Target& target;
  /// Gets its automatic lists.
  std::span<GridPath> grid;
  const ValidationPlan& validation;
  const Options& options;
  Tally& tally;
};

/// Fills the scores, choices and coefficients of `result`, whose model has its terms, and adds to
/// its warnings.
void search_grid(const SearchInput& input, KeptArrays& kept, Result& result);

}  // namespace glmsweep::detail
