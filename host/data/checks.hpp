// Checks of the caller's arrays. Each throws InputError, counting rows and columns from 1.
#pragma once

#include "glmsweep/view.hpp"

namespace glmsweep::detail {

/// Sizes and strides are not negative, and there is data behind them.
void check_view(const MatrixView& view, const char* name);

/// No NaN or infinity in rows [begin, end).
void check_finite(const MatrixView& view, const char* name, Index begin, Index end);

}  // namespace glmsweep::detail
