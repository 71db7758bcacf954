// Parquet files. Few systems have Arrow's C++ libraries, so pyarrow decodes them, in a process of
// its own. host/python/glmsweep/_parquet.py is that side, and describes what the two exchange.
#pragma once

#include "host/io/formats/frame.hpp"

namespace glmsweep::io {

/// Whether the file starts as a Parquet file does, or is named as one.
bool is_parquet(const FilePath& file);

/// Starts the program that GLMSWEEP_PARQUET_DECODER names, which ends with the last copy of the
/// frame. Throws InputError if there is no decoder, or if the file is damaged.
Frame open_parquet(const FilePath& file);

}  // namespace glmsweep::io
