// The rows of a split, worked out from the options and the result alone.
#pragma once

#include <span>
#include <vector>

#include "glmsweep/dataset.hpp"
#include "glmsweep/options.hpp"

namespace glmsweep::reference {

/// Stands for "no split" where a split is named: the fit to all rows.
inline constexpr Index kAllRows = -1;

/// The rows of positive weight that `split` trains on, and those that it holds out. They ascend,
/// and a listed split may repeat them. `folds` is Result::folds.
std::vector<Index> training_rows(const Dataset& data, const Validation& validation,
                                 std::span<const Index> folds, Index split);
std::vector<Index> held_out_rows(const Dataset& data, const Validation& validation,
                                 std::span<const Index> folds, Index split);

}  // namespace glmsweep::reference
