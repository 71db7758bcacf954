// Reads the numbers of a delimited text table.
#pragma once

#include <span>

#include "host/io/file.hpp"
#include "host/io/matrix.hpp"
#include "host/io/table_layout.hpp"

namespace glmsweep::io {

/// The given columns, in the given order, as a row-major float64 matrix. Other columns may hold
/// anything. Throws InputError for a row of the wrong length or a cell that is not a number.
Matrix read_table(const FilePath& file, const TableLayout& layout, std::span<const Index> columns);

}  // namespace glmsweep::io
