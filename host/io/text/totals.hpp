// Recognises a spreadsheet's last row of totals, which would be a gross outlier as data.
#pragma once

#include <span>
#include <string_view>

#include "glmsweep/view.hpp"

namespace glmsweep::io {

/// Whether a row's first cell is a word such as "Total" or "Average".
bool is_label_of_totals(std::string_view cell);

/// Whether the last row holds the sums of the rows above it in at least half of these columns,
/// allowing for rounding. NaN is a missing value.
bool ends_in_sums(const MatrixView& cells, std::span<const Index> columns);

}  // namespace glmsweep::io
