// SciPy's .npz: a zip archive with the arrays of a sparse matrix as .npy files.
#pragma once

#include "glmsweep/result.hpp"
#include "host/io/formats/matrix.hpp"

namespace glmsweep::io {

/// Whether the file is such an archive, or is named as one.
bool is_npz(const FilePath& file);

/// Reads CSR, CSC or COO, compressed or not. `room` is as in require_sparse_room(). Throws
/// InputError.
detail::SparseRows read_npz(const FilePath& file, Index room = 0);

/// The bytes of a CSR archive.
std::string format_npz(const SparseModels& rows, Index columns);

}  // namespace glmsweep::io
