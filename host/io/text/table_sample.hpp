// The first rows of a text table, and the separator that splits them.
#pragma once

#include <span>

#include "host/io/text/row_reader.hpp"

namespace glmsweep::io {

using Rows = std::span<const Row>;

/// Throws InputError for a fault in those rows.
std::vector<Row> read_sample(const TextFile& file, char separator, Index skipped_lines);

/// The same, but it only stops at a fault, since the separator may be the wrong one.
std::vector<Row> try_sample(const TextFile& file, char separator, Index skipped_lines);

/// The commonest number of cells in a row. A tie goes to the later rows.
Index usual_size(Rows rows);

/// Whichever of tab, semicolon, comma and space cuts most rows evenly. A comma if none does.
char detect_separator(const TextFile& file, Index skipped_lines);

}  // namespace glmsweep::io
