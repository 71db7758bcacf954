// Cells of the CSV files that glmsweep writes.
#pragma once

#include "host/io/input/schema.hpp"

namespace glmsweep::io {

/// The shortest text that reads back as the same double. NumPy, pandas and R all read "NaN".
std::string number_cell(double value);

/// Quoted, and behind an apostrophe if a spreadsheet would take it for a formula.
std::string text_cell(std::string text);

/// A value of Model::classes, as the data wrote it.
std::string class_cell(const Schema& schema, double label);

}  // namespace glmsweep::io
