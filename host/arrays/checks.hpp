// Checks of the caller's arrays. Each throws InputError, counting rows and columns from 1.
#pragma once

#include <functional>

#include "glmsweep/view.hpp"

namespace glmsweep::detail {

/// Sizes and strides are not negative, there is data behind them, and a mapped file is one.
void check_view(const MatrixView& view, const char* name);

/// No NaN or infinity, in all rows or in some. A sparse view must be from OnHost. The message takes
/// the view to start at `first_row`.
void check_finite(const MatrixView& view, const char* name, Index first_row = 0,
                  const std::function<bool(Index)>& is_checked = {});

}  // namespace glmsweep::detail
