// Reads the columns of a delimited text table.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "host/io/file.hpp"
#include "host/io/matrix.hpp"
#include "host/io/table_layout.hpp"

namespace glmsweep::io {

/// The given columns, in the given order, as a row-major float64 matrix. Other columns may hold
/// anything. Throws InputError for a row of the wrong length or a cell that is not a number.
Matrix read_table(const FilePath& file, const TableLayout& layout, std::span<const Index> columns);

/// Passes each cell of a column to `visit`. Throws InputError for a row of the wrong length or a
/// missing value.
void read_words(const FilePath& file, const TableLayout& layout, Index column,
                const std::function<void(std::string_view)>& visit);

}  // namespace glmsweep::io
