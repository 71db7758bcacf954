// Reads the columns of a delimited text table.
#pragma once

#include "host/io/formats/table.hpp"
#include "host/io/text/table_layout.hpp"

namespace glmsweep::io {

/// One pass reads the numbers, and a second the categories if there are any. Other columns may hold
/// anything. Throws InputError for a row of the wrong length, or a column that is not as wanted.
Table read_text_table(const TextFile& file, const TableLayout& layout, const TextOptions& options,
                      std::span<const WantedColumn> wanted);

}  // namespace glmsweep::io
