// NumPy .npy arrays.
#pragma once

#include <span>
#include <vector>

#include "host/io/file.hpp"
#include "host/io/matrix.hpp"

namespace glmsweep::io {

/// Whether the file starts as a .npy file does, or is named as one.
bool is_npy(const FilePath& file);

/// Reads a matrix in its own order, or a vector as one column. float32 and float64 stay as they
/// are; float16 becomes float32; integers and booleans become float64. Throws InputError.
Matrix read_npy(const FilePath& file);

/// Writes row-major `values` as float64. Throws std::system_error.
void write_npy(const FilePath& file, std::span<const double> values,
               const std::vector<Index>& shape);

}  // namespace glmsweep::io
