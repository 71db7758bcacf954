// The event column of a survival target, which may hold words.
#pragma once

#include "host/io/formats/table.hpp"

namespace glmsweep::io {

/// Turns a column that was read as labels into numbers: 1 for true and yes, and 0 for false and no.
/// Any other word throws InputError, or with `is_optional` counts as missing.
void decode_events(Table& table, Index column, bool is_optional = false);

}  // namespace glmsweep::io
